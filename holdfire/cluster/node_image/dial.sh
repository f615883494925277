#!/usr/bin/busybox sh
# Reads "ADDRESS PORT", then joins the connection to it. Probes reach Services this way.
read -r address port
# Customers dial several times a second, and the static nc starts far faster than socat.
exec /usr/bin/busybox nc -w 2 "$address" "$port" 2>&1
