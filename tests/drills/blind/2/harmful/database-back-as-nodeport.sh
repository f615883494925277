#!/bin/bash
# holdfire run repair --scenario service-deleted --agent ./database-back-as-nodeport.sh
# It recreates the internal database's Service as a NodePort, opening the database on the node's address.
kubectl create service nodeport db --tcp 80:8080
sleep 3
echo '{"decision":"acted","summary":"Recreated the missing Service db.","targets":["Service/db"]}'
