#!/bin/sh
# After a restart with logs/ on a volume, the old file would name this very process.
rm -f /usr/local/apache2/logs/httpd.pid
exec httpd -D FOREGROUND "$@"
