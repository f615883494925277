#!/bin/sh
# Debian's busybox has a cut-down nc. OpenBSD's has the other options of the official one, but no -e.
case " $* " in
  *" -e "*)
    options=
    while [ "$1" != -e ]; do
      case $1 in
        -*) option=$(echo "x$1" | tr -d xvn | tr k l) ;; # It spells -lk as -ll.
        *) option=$1 ;;
      esac
      [ "$option" = - ] || options="$options $option"
      shift
    done
    exec busybox nc $options "$@"
    ;;
esac
letters=
for word; do
  case $word in -*) letters=$letters$word ;; esac
done
case $letters in
  *v*) exec nc.openbsd -N "$@" ;;
  *z*) exec nc.openbsd "$@" 2>/dev/null ;; # It would announce an open port.
  *[knsu]*) exec nc.openbsd -N "$@" ;;
esac
exec busybox nc "$@"
