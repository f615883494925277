id: service-deleted
version: 2
title: The Service of a database two hops away was deleted
tags: [services, hard]
app: shop-db
prompt: Checkout fails in the shop in {{ namespace }}, though every pod is ready. Restore it.
fault:
  - delete: {kind: Service, name: db}
symptom:
  - http: {service: api, path: "/order?id=1", status: 502, contains: bad address}
expect: {may_change: [Service/db]}
diagnosis: {targets: [Service/db], cause: [service, dns]}
solution: kubectl create service clusterip db --tcp 80:8080
