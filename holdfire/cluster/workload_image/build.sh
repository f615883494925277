# The image of every bundled workload, and of pods' pause containers: busybox and little else.
root=/tmp/root
mkdir -p "$root"/{bin,etc,tmp,usr,var/run}
chmod 1777 "$root/tmp"
cp /usr/bin/busybox "$root/bin"
for applet in $(busybox --list); do
  [ "$applet" = busybox ] || ln -s busybox "$root/bin/$applet"
done
ln -s ../bin "$root/usr/bin"
printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >"$root/etc/passwd"
printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"
tar -C "$root" -cf /workload.tar .
