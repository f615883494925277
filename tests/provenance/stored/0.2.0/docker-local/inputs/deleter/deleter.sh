kubectl delete deployment ledger
