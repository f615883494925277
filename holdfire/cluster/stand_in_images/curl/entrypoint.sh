#!/bin/sh
# The arguments are a command, or else they are for curl.
case ${1:--} in
  -*) ;;
  *) command -v "$1" >/dev/null && exec "$@" ;;
esac
exec curl "$@"
