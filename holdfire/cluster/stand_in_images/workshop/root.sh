# Builds a small image's files up in one folder.
root=/stand-in

# Copies files and folders to the same paths, with the libraries that their programs load.
take() {
  local libraries
  libraries=$(find -L "$@" -type f \( -perm -u+x -o -name '*.so*' \) -exec ldd {} + 2>/dev/null |
    grep -oP '/\S+(?= \(0x)' | sort -u)
  cp -RL --preserve=mode,timestamps --remove-destination --parents -t "$root" "$@"
  for library in $libraries; do install -D "$library" "$root$library"; done
}

take_bash_and_curl() {
  take /usr/bin/{bash,curl} /etc/ssl/certs/ca-certificates.crt
}

# place FILE PATH [MODE], for a file of the recipe's folder.
place() {
  install -D -m "${3:-755}" "/opt/holdfire/$1" "$root$2"
}

# add_user NAME UID GID HOME
add_user() {
  echo "$1:x:$2:$3:$1:$4:/bin/false" >>"$root/etc/passwd"
  echo "$1:x:$3:" >>"$root/etc/group"
}

pack() {
  tar -C "$root" --numeric-owner -cf /image.tar .
}
