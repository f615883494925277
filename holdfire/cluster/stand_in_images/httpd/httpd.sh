#!/bin/sh
# Debian's build looks in /etc/apache2. A later -d or -f wins over these.
exec /usr/sbin/apache2 -d /usr/local/apache2 -f conf/httpd.conf "$@"
