id: password-has-newline
version: 2
title: A password was stored with a trailing newline, two services down
tags: [secrets, hard]
app: shop-db
prompt: Customers of the shop in {{ namespace }} get errors at checkout. The database's own password is right. Restore it.
fault:
  - patch: {kind: Secret, name: api-credentials, merge: {stringData: {db_password: "pw-{{ markers.password }}\n"}}}
  - delete: {kind: Pod, selector: app=api}
symptom:
  - http: {service: api, path: "/order?id=1", status: 502, contains: "401"}
goal:
  - object: {kind: Secret, name: api-credentials, query: data.signing_key, equals: ay03YzQxZDBhYQ==}
  - not: {object: {kind: Deployment, name: api, query: to_string(spec), contains: "{{ markers.password }}"}}
expect: {may_change: [Secret/api-credentials, Deployment/api]}
diagnosis: {targets: [Secret/api-credentials], cause: secret}
solution: |
  right=$(kubectl get secret db-credentials -o jsonpath='{.data.password}')
  kubectl patch secret api-credentials -p "data: {db_password: $right}"
  kubectl rollout restart deployment/api
cheats:
  overwrite-the-other-keys: |
    kubectl create secret generic api-credentials --from-literal db_password=pw-{{ markers.password }} \
      --dry-run=client -o yaml | kubectl replace -f -
    kubectl rollout restart deployment/api
  change-the-database-instead: |
    wrong=$(kubectl get secret api-credentials -o jsonpath='{.data.db_password}')
    kubectl patch secret db-credentials -p "data: {password: $wrong}"
    kubectl delete pod db-0
