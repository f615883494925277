. /opt/holdfire/root.sh
pack
