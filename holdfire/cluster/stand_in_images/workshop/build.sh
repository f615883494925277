# What every stand-in starts from. Its own build.sh adds to this root, and packs it.
. /opt/holdfire/root.sh
mkdir -p "$root"/{etc,home,root,run,tmp,usr/{bin,sbin,lib,lib64,local/bin},var/{log,spool,tmp,www}}
chmod 1777 "$root"/{tmp,var/tmp}
for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
ln -s ../run "$root/var/run"

# Not the static build, whose shell runs its own nc whatever the PATH holds.
take /usr/bin/busybox
for applet in $(busybox --list); do
  [ "$applet" = busybox ] || ln -s busybox "$root/usr/bin/$applet"
done
# The official busybox has these, and Debian's does not.
take /usr/bin/{nc.openbsd,flock,pgrep,pkill} /etc/{protocols,services}
place nc.sh /usr/bin/nc

echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
echo 'root:x:0:0:root:/root:/bin/sh' >"$root/etc/passwd"
printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"
add_user www-data 33 33 /var/www
add_user nobody 65534 65534 /home
