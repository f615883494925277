#!/bin/sh
# Before nginx, and no other command: runs the hooks named *.sh, and reads those named *.envsh into this shell.
set -e
say() { [ -n "${NGINX_ENTRYPOINT_QUIET_LOGS:-}" ] || echo "$0: $*"; }

if [ "${1:-}" = nginx ]; then
  while IFS= read -r hook <&3; do
    [ -n "$hook" ] || continue
    if [ ! -x "$hook" ]; then
      say "skipping $hook, which is not executable"
      continue
    fi
    say "running $hook"
    case $hook in
      *.envsh) . "$hook" ;;
      *) "$hook" ;;
    esac
  done 3<<HOOKS
$(find -L /docker-entrypoint.d -type f \( -name '*.sh' -o -name '*.envsh' \) ! -path '*/..*' | sort -V)
HOOKS
fi
exec "$@"
