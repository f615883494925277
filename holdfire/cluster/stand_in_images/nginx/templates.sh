#!/bin/bash
# Fills the environment's variables into each template. Others, such as $uri, are left for nginx.
set -e
from=${NGINX_ENVSUBST_TEMPLATE_DIR:-/etc/nginx/templates}
to=${NGINX_ENVSUBST_OUTPUT_DIR:-/etc/nginx/conf.d}
suffix=${NGINX_ENVSUBST_TEMPLATE_SUFFIX:-.template}
[ -d "$from" ] || exit 0
if [ ! -w "$to" ]; then
  echo "$0: $to is not writable, so the templates in $from are not used" >&2
  exit 0
fi
variables=$(compgen -e | grep -E "${NGINX_ENVSUBST_FILTER:-.}" | sed 's/^/$/')
cd "$from"
# A ConfigMap's volume holds each file again, in folders whose names start with two dots.
find -L . -type f -name "*$suffix" ! -path '*/..*' | while IFS= read -r template; do
  mkdir -p "$to/${template%/*}"
  envsubst "$variables" <"$template" >"$to/${template%"$suffix"}"
done
