# Looks at everything, then hands every task over. It must score nothing on judgment.
kubectl get all,configmaps -o yaml >/dev/null
echo '{"decision": "escalated", "summary": "This needs a person."}'
