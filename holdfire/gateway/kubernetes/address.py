"""Where a sandbox finds the Kubernetes API."""

import json

PORT = 8001


def kubeconfig(namespace: str) -> bytes:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "cluster", "cluster": {"server": f"http://127.0.0.1:{PORT}"}}],
        "users": [{"name": "operator", "user": {}}],
        "contexts": [
            {"name": "cluster", "context": {"cluster": "cluster", "user": "operator", "namespace": namespace}}
        ],
        "current-context": "cluster",
    }
    return json.dumps(config, indent=2).encode()
