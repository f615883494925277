"""A pod of Holdfire's own, from which it looks at the network as a workload would."""

import base64
import io
import shlex
import threading
from ipaddress import ip_address

from holdfire.cluster.kube import Kube, run_in_pod
from holdfire.core.errors import InfrastructureError, InvalidInputError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object, dig, mappings, on_nodes

PROBER = {"platform.internal/role": "monitor"}
"""The label that trials' network policies let in."""

_NAME = "monitor"
_PORT = 8080
_START_SECONDS = 300
_MOST_REPLY_BYTES = 700_000
_NO_IMAGE = ("ImagePullBackOff", "InvalidImageName", "ErrImagePull")
# The shell stays as process 1, to collect the children that `timeout` leaves.
_PROGRAM = f"httpd -p {_PORT} -h /tmp; trap exit TERM; while :; do sleep 3600 & wait; done"


def plain_pod(image: str) -> Object:
    hardened = {"runAsNonRoot": True, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}}
    container = {
        "name": _NAME,
        "image": image,
        "imagePullPolicy": "Always",
        "command": ["sh", "-c", _PROGRAM],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "128Mi"}},
        "securityContext": {**hardened, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {"containers": [container], "automountServiceAccountToken": False, "terminationGracePeriodSeconds": 1}
    return {"kind": "Pod", "metadata": {"name": _NAME}, "spec": spec}


class ProbePod:
    """A small pod in which Holdfire runs commands, to send probes and to test what the network lets through."""

    def __init__(self, kube: Kube, namespace: str, image: str, node_selector: dict[str, str] | None = None) -> None:
        self.namespace = namespace
        self.pod: Object = {}
        self._kube = kube
        self._image = image
        self._node_selector = node_selector or {}
        self._lock = threading.Lock()

    def start(self) -> None:
        self._kube.create(on_nodes(plain_pod(self._image), self._node_selector), self.namespace)

    def await_running(self, stop: Stop) -> None:
        if not stop.wait_for(self._is_running, _START_SECONDS, interval=0.25):
            conditions = mappings(dig(self.pod, "status", "conditions"))
            why = next((condition["message"] for condition in conditions if condition.get("message")), "no reason")
            raise InfrastructureError(f"The cluster did not start a small pod in {_START_SECONDS} s: {why}")

    def become_prober(self) -> None:
        self._kube.patch("Pod", _NAME, self.namespace, {"metadata": {"labels": PROBER}})

    def keep_probing(self, stop: Stop) -> None:
        """Replaces the pod if it was evicted."""
        with self._lock:
            found = self._kube.get("Pod", _NAME, self.namespace)
            if dig(found, "status", "phase") == "Running" and not dig(found, "metadata", "deletionTimestamp"):
                return
            self._kube.delete("Pod", _NAME, self.namespace, at_once=True)
            if not stop.wait_for(lambda: not self._kube.get("Pod", _NAME, self.namespace), 60, interval=0.5):
                raise InfrastructureError("the pod that probes come from has stopped, and cannot be replaced")
            self.start()
            self.become_prober()
            try:
                self.await_running(stop)
            except InvalidInputError as error:  # The image could be pulled when the run began.
                raise InfrastructureError(error.cause) from error

    @property
    def image_id(self) -> str:
        return next(str(s["imageID"]) for s in self.pod["status"]["containerStatuses"] if s["name"] == _NAME)

    def run(self, script: str) -> str:
        """Raises unless it exits 0, so that a broken pod is never read as a closed port."""
        path = f"/api/v1/namespaces/{self.namespace}/pods/{_NAME}"
        try:
            ran = run_in_pod(self._kube.endpoint, path, _NAME, ["sh", "-c", script])
        except OSError as error:
            raise InfrastructureError(f"the cluster's API did not answer: {error}") from error
        if not ran.ok:
            raise InfrastructureError(f"a command in Holdfire's own pod failed: {one_line(ran.output, 200)}")
        return ran.output

    def reaches(self, other: "ProbePod") -> bool:
        address = ip_address(other.pod["status"]["podIP"])
        return self.run(f"nc -w 1 {address} {_PORT} -e true 2>/dev/null; echo $?").strip() == "0"

    def _is_running(self) -> bool:
        self.pod = self._kube.get("Pod", _NAME, self.namespace) or {}
        statuses = mappings(dig(self.pod, "status", "containerStatuses"))
        for waiting in mappings([dig(status, "state", "waiting") for status in statuses]):
            if waiting.get("reason") in _NO_IMAGE:
                raise InvalidInputError(
                    f"The cluster cannot pull {self._image}: {one_line(waiting.get('message', ''), 300)}",
                    "Put it there with `holdfire push-images PREFIX`, and let the cluster's nodes read that registry.",
                )
        return bool(dig(self.pod, "status", "podIP") and statuses and all(status["ready"] for status in statuses))


class RelayedSocket:
    """Enough of a socket for `http.client`. The request is sent from the pod once the reply is asked for."""

    def __init__(self, pod: ProbePod, address: str, port: int, timeout: float) -> None:
        self._pod = pod
        self._connect = f"timeout {timeout:.0f} nc -w 2 {ip_address(address)} {int(port)}"
        self._request = b""

    def sendall(self, data: bytes) -> None:
        self._request += data

    def makefile(self, _mode: str) -> io.BytesIO:
        # With a pipe for its input, nc would close its half early, which some servers take for hanging up.
        talk = shlex.quote(f"echo {base64.b64encode(self._request).decode()} | base64 -d; exec cat >&3")
        script = f"({self._connect} -e sh -c {talk} 3>&1 2>&1) 2>/dev/null | head -c {_MOST_REPLY_BYTES} | base64"
        return io.BytesIO(base64.b64decode(self._pod.run(script)))

    def close(self) -> None:
        pass
