. /opt/holdfire/root.sh
take /usr/bin/{bash,python3.13} /usr/lib/python3.13 /etc/ssl/certs/ca-certificates.crt /usr/lib/locale/C.utf8
for name in {,local/}bin/python{,3}; do ln -s /usr/bin/python3.13 "$root/usr/$name"; done
mkdir -p "$root/usr/lib/ssl"
ln -s /etc/ssl/certs/ca-certificates.crt "$root/usr/lib/ssl/cert.pem"
pack
