. /opt/holdfire/root.sh
take /usr/bin/curl /etc/ssl/certs/ca-certificates.crt
add_user curl_user 100 101 /home/curl_user
install -d -o 100 -g 101 "$root/home/curl_user"
place entrypoint.sh /entrypoint.sh
pack
