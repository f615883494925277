. /opt/holdfire/root.sh
take_bash_and_curl
take /usr/sbin/nginx /usr/bin/envsubst /usr/share/nginx/html /etc/nginx/{mime.types,fastcgi_params,scgi_params,uwsgi_params}
add_user nginx 101 101 /nonexistent
place nginx.conf /etc/nginx/nginx.conf 644
place default.conf /etc/nginx/conf.d/default.conf 644
place entrypoint.sh /docker-entrypoint.sh
place templates.sh /docker-entrypoint.d/20-envsubst-on-templates.sh
echo '<!DOCTYPE html><title>Error</title><h1>The server could not answer.</h1>' >"$root/usr/share/nginx/html/50x.html"

mkdir -p "$root"/var/{cache/nginx,lib,log/nginx}
# Debian's build keeps temporary files in the first, and pods with a read-only root mount a volume on the second.
ln -s ../cache/nginx "$root/var/lib/nginx"
ln -s /dev/stdout "$root/var/log/nginx/access.log"
ln -s /dev/stderr "$root/var/log/nginx/error.log"
pack
