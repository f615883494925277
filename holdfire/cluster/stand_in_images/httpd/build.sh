. /opt/holdfire/root.sh
home=/usr/local/apache2
# Each of these would bring large libraries.
rm /usr/lib/apache2/modules/mod_{lua,md,proxy_html,xml2enc,*ldap}.so
take /usr/bin/bash /usr/sbin/apache2 /usr/lib/apache2/modules /usr/lib/*/libgcc_s.so.1
mkdir -p "$root$home"/{bin,cgi-bin,conf,htdocs,logs}
ln -s /usr/lib/apache2/modules "$root$home/modules"
cp /etc/mime.types "$root$home/conf/"
echo '<html><body><h1>It works!</h1></body></html>' >"$root$home/htdocs/index.html"
place httpd.conf $home/conf/httpd.conf 644
place httpd.sh $home/bin/httpd
place foreground.sh /usr/local/bin/httpd-foreground
pack
