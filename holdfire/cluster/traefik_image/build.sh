# Each node that needs it gets a copy, so its symbols are left out.
. /opt/holdfire/root.sh
strip /usr/local/bin/traefik
take /usr/local/bin/traefik
pack
