image: busybox:1.37
replicas: 2
password: the-librarys-real-password
# Each service gets ready once those that it needs have answered.
services:
  front: {needs: [catalogue, loans], type: LoadBalancer}
  catalogue: {needs: [shelves]}
  loans: {needs: [members], login: true}
  members: {login: true}
  shelves: {}
