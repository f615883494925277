. /opt/holdfire/root.sh
take_bash_and_curl
take /usr/local/bin/kubectl /usr/bin/jq
mkdir "$root/apps"
install -d -m 775 "$root/.kube"
pack
