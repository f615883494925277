#!/bin/bash
# The container's own process. Its arguments are the published ports.
# Holdfire listens only on loopback, and Docker delivers a published port to the container's address.
set -eu
for each in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,rw "$each"; done
touch /run/started
read -r address _ < <(hostname -i)
for port; do
  socat "TCP4-LISTEN:$port,bind=$address,fork,reuseaddr" "TCP4:127.0.0.1:$port" &
done
trap 'holdfire down --force; exit' TERM
sleep infinity &
wait
