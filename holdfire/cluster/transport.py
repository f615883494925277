"""Carries the Kubernetes client's connections, to the node's Unix socket or to a live cluster."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

import websocket
from kubernetes.client import ApiClient, Configuration
from urllib3 import HTTPSConnectionPool
from urllib3.connection import HTTPSConnection

from holdfire.core.endpoint import Access

TIMEOUT_SECONDS = 60
_STATUS_CHANNEL = 3
_MOST_EXEC_BYTES = 1 << 20


def api_client(endpoint: Access) -> ApiClient:
    class Connection(HTTPSConnection):
        def connect(self) -> None:
            self.sock = endpoint.connect(TIMEOUT_SECONDS)
            self.is_verified = True  # By the endpoint's own settings.

    class Pool(HTTPSConnectionPool):
        ConnectionCls = Connection

    configuration = Configuration(host=f"https://{endpoint.host}")
    configuration.proxy = None
    configuration.retries = False
    configuration.connection_pool_maxsize = 64
    client = ApiClient(configuration)
    client.rest_client.pool_manager.pool_classes_by_scheme = {"https": Pool}
    return client


def run_in_pod(endpoint: Access, pod_path: str, container: str, command: Sequence[str]) -> tuple[bool, str]:
    """Whether the command exited 0, and its output. The client's own `stream` cannot use a Unix socket."""
    query = urlencode({"command": command, "container": container, "stdout": 1, "stderr": 1}, doseq=True)
    url, output = f"wss://{endpoint.host}{endpoint.root}{pod_path}/exec?{query}", b""
    with endpoint.connect(20) as secured:
        try:
            stream = websocket.create_connection(
                url, socket=secured, header=endpoint.headers(), subprotocols=["v4.channel.k8s.io"], redirect_limit=0
            )
            while len(output) < _MOST_EXEC_BYTES and isinstance(frame := stream.recv(), bytes) and frame:
                if frame[0] == _STATUS_CHANNEL and frame[1:]:
                    return json.loads(frame[1:]).get("status") == "Success", output.decode(errors="replace")
                output += frame[1:]
        except (websocket.WebSocketException, TimeoutError) as error:
            if getattr(error, "status_code", None) in (401, 429):  # Says nothing about the pod.
                endpoint.renew()
                raise ConnectionError("it turned a command away") from error
            return False, str(error)
    return False, output.decode(errors="replace")
