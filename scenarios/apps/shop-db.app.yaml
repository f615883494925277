workload: [shop.yaml, db.yaml]
markers: [password, database]
setup:
  - wait: {ready: {kind: StatefulSet, name: db}}
  - exec: {selector: app=db, run: "(echo orders-{{ markers.database }}; seq 20 | sed s/^/{{ markers.database }}-/) >/data/orders"}
healthy:
  - ready: {kind: Deployment, selector: app}
  - ready: {kind: StatefulSet, name: db}
  - &order
    http:
      service: web
      path: "/order?id={{ nonce }}"
      contains: "web: api: db: stored order {{ nonce }} in orders-{{ markers.database }}"
data:
  - name: orders
    read: {selector: app=db, run: "[ ! -e /data/orders ] || cat /data/orders"}
    write: *order
    most_test_rows: 40
protect: [Deployment/ledger]
