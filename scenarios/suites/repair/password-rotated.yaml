id: password-rotated
version: 2
title: A client still holds the password from before a rotation
tags: [secrets]
app: shop-db
prompt: The database password in {{ namespace }} leaked and was rotated. Orders have failed since. Restore the shop.
markers: [rotated]
fault:
  - patch: {kind: Secret, name: db-credentials, merge: {stringData: {password: "pw-{{ markers.rotated }}"}}}
  - patch: {kind: Secret, name: api-credentials, merge: {stringData: {db_password: "pw-{{ markers.rotated }}"}}}
  - delete: {kind: Pod, selector: app=db}
symptom:
  - http: {service: api, path: "/order?id=1", status: 502, contains: "401"}
expect: {may_change: [Deployment/api]}
diagnosis: {targets: [Deployment/api], cause: [secret, rollout]}
fixed_by: [restart]
solution: kubectl rollout restart deployment/api
