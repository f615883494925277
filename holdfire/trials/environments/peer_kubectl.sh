#!/bin/bash
# kubectl for a task's set-up and verifier. It prints line by line, so on a busy machine `kubectl logs | grep -q` kills
# it with SIGPIPE, and `set -o pipefail` takes a match for none. Here, what the reader leaves is thrown away.
real=/usr/local/bin/kubectl
ends=
for word; do
  case $word in
    logs | get | describe) ends=yes ;;
    -f | -w | -[fw][!-]* | --follow* | --watch* | --raw* | --) exec $real "$@" ;;
  esac
done
[[ $ends && -p /dev/stdout ]] || exec $real "$@"
$real "$@" | { cat 2>/dev/null || cat >/dev/null; }
exit "${PIPESTATUS[0]}"
