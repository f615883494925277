#!/bin/bash
# Runs one command: command.sh NAME ARGUMENT... `docker exec` passes no signal on, so NAME says where to send one.
set -u
handle=/run/command-$1
shift
trap : INT # From a terminal, the command gets its own.
(echo $BASHPID >"$handle" && exec holdfire "$@")
status=$?
# On Linux, what root wrote in the project's folder would be root's on the host too.
if [[ $OWNER != 0:* ]]; then
  find "$PROJECT" -xdev -user 0 -cnewer /run/started -exec chown -h "$OWNER" {} + 2>/dev/null
fi
rm -f "$handle"
exit $status
