#!/usr/bin/busybox sh
# Reads "ADDRESS PORT", then joins the connection to it. Probes reach Services this way.
read -r address port
exec socat -t 0 - "TCP4:$address:$port,connect-timeout=2" 2>&1
