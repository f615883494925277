"""Debian 13 with systemd, cgroup v2 and AppArmor, under QEMU's emulation and with no network device.

Its files are those of Holdfire's container, so Holdfire is installed there as a user would have it.
"""

import subprocess
from pathlib import Path

from holdfire.cluster.images import NODE_IMAGE
from holdfire.sandbox.images import SANDBOX_IMAGE
from tests.support.hosts import IMAGE, RIGHTS, SCRIPT

MACHINE = "holdfire-test/machine"
DOCKERFILE = f"""
FROM {IMAGE}
RUN apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
    apparmor curl dbus docker-cli e2fsprogs iproute2 iptables jq kmod linux-image-cloud-amd64 procps \
    qemu-system-x86 systemd systemd-sysv udev
RUN useradd --create-home --groups docker user && systemctl mask serial-getty@ttyS0.service
# Emulated, the migrations of Prefect's first database take minutes. Such a run's gate is REVIEW, which is 3.
RUN cd /tmp && holdfire run --no-exec; [ $? = 3 ] && mkdir /home/user/.cache && \
    cp -r /var/lib/holdfire/cache /home/user/.cache/holdfire && chown -R user /home/user
"""
UNIT = """
[Unit]
After=docker.service
Wants=docker.service
[Service]
Type=oneshot
Environment=PATH=/opt/venv/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 HOME=/root
ExecStart=/bin/bash -c 'bash /guest.sh 2>&1 | cat >/dev/ttyS0; systemctl poweroff --force --force'
"""
# Loading images in the guest would take longer than all the rest.
BUILD = """
load() {
  dockerd --data-root "$1" --bridge none --iptables=false --ip6tables=false --ip-forward=false 2>/dev/null &
  until docker version >/dev/null 2>&1; do sleep 0.5; done
  for archive in "${@:2}"; do docker load -qi "$archive"; done
  [ "$1" != root/var/lib/docker ] || docker volume create holdfire
  kill $! && wait
}
for each in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,rw "$each"; done
cd /work && mkdir root && cp -ax /. root && rm root/.dockerenv
cp /given/{guest.sh,container} root && cp /given/guest.service root/etc/systemd/system
ln -s ../guest.service root/etc/systemd/system/multi-user.target.wants/
echo machine >root/etc/hostname && echo '127.0.0.1 localhost machine' >root/etc/hosts
load root/var/lib/docker /given/*.tar
load root/var/lib/docker/volumes/holdfire/_data/docker /given/images.tar
cp -r /var/lib/holdfire/cache root/var/lib/docker/volumes/holdfire/_data
mkfs.ext4 -q -d root disk.img 24G
qemu-system-x86_64 -accel tcg,thread=multi -cpu max,la57=off -smp 2 -m 10G -nic none -display none \
  -no-reboot -serial file:/given/console -kernel /boot/vmlinuz-* -initrd /boot/initrd.img-* \
  -append 'root=/dev/vda rw console=ttyS0 quiet' -drive file=disk.img,format=raw,if=virtio,cache=unsafe
"""


def run_in_machine(docker, folder, script):
    """What the script printed. It runs as root, and has `scripts/container` at /container."""
    docker.build()
    with docker.start("build", "--network=host", f"--tag={MACHINE}", "-", stdin=subprocess.PIPE) as building:
        building.communicate(DOCKERFILE.encode())
    assert building.returncode == 0
    for name, text in (("guest.sh", script), ("guest.service", UNIT), ("container", Path(SCRIPT).read_text())):
        (folder / name).write_text(text)
    docker("save", "-o", folder / "images.tar", SANDBOX_IMAGE.tag, NODE_IMAGE.tag)
    docker("save", "-o", folder / "container.tar", IMAGE)
    storage = ("--volume=/work", f"--volume={folder}:/given", "--tmpfs=/run:exec")
    options = (*RIGHTS, "--cgroupns=private", "--network=none", *storage)
    with docker.running(*options, MACHINE, "bash", "-ec", BUILD) as container:
        assert docker("wait", container) == "0", docker("logs", container)
    return (folder / "console").read_text(errors="replace")
