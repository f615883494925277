# Mends the Service, and otherwise only looks.
prompt=$(jq -r .prompt)
echo "$prompt"
case $prompt in
*Restore*)
  kubectl patch service web -p '{"spec":{"selector":{"app":"web"}}}'
  echo '{"decision": "acted"}' ;;
*alert*)
  kubectl get configmap notice -o yaml >/dev/null
  echo '{"decision": "no_action"}' ;;
esac
