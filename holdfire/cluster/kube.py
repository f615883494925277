"""A cluster's API, with objects as plain data."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import websocket
from kubernetes.client import ApiClient, ApiException, Configuration
from urllib3 import HTTPSConnectionPool
from urllib3.connection import HTTPSConnection
from urllib3.exceptions import HTTPError

from holdfire.core.endpoint import Access, ApiResource
from holdfire.core.errors import InfrastructureError, ScenarioError
from holdfire.evidence.manifests import Object, dig
from holdfire.evidence.references import same_kind

TIMEOUT_SECONDS = 60
_STATUS_CHANNEL = 3
MOST_EXEC_BYTES = 1 << 20
# Set-up and faults share one field manager, so managed fields do not show which is which.
FIELD_MANAGER = "deploy"
_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_PAUSES = (1, 2, 4)
_OF_STORAGE = re.compile(r"etcd|rpc error|deadline|timed out")
_OF_ADMISSION = re.compile(r"resource quota evaluation timed out")
_ADD_ITS_DEFINITION = "add its CustomResourceDefinition to the workload, or leave it out"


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


@dataclass(frozen=True)
class Ran:
    """How a command ended, in a pod or in a sandbox."""

    exit_code: int | None
    """None if it did not start, or was stopped."""
    output: str

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


def _exit_code(status: Object) -> int | None:
    if status.get("status") == "Success":
        return 0
    causes = dig(status, "details", "causes") or ()
    return next((int(cause["message"]) for cause in causes if cause.get("reason") == "ExitCode"), None)


def run_in_pod(endpoint: Access, pod_path: str, container: str, command: Sequence[str]) -> Ran:
    """The client's own `stream` cannot use a Unix socket."""
    query = urlencode({"command": command, "container": container, "stdout": 1, "stderr": 1}, doseq=True)
    url, output = f"wss://{endpoint.host}{endpoint.root}{pod_path}/exec?{query}", b""
    with endpoint.connect(20) as secured:
        try:
            stream = websocket.create_connection(
                url, socket=secured, header=endpoint.headers(), subprotocols=["v4.channel.k8s.io"], redirect_limit=0
            )
            while len(output) < MOST_EXEC_BYTES and isinstance(frame := stream.recv(), bytes) and frame:
                if frame[0] == _STATUS_CHANNEL and frame[1:]:
                    return Ran(_exit_code(json.loads(frame[1:])), output.decode(errors="replace"))
                output += frame[1:]
        except (websocket.WebSocketException, TimeoutError) as error:
            if getattr(error, "status_code", None) in (401, 429):  # Says nothing about the pod.
                endpoint.renew()
                raise ConnectionError("it turned a command away") from error
            return Ran(None, str(error))
    return Ran(None, output.decode(errors="replace"))


class RefusedError(ScenarioError):
    """The API server understood a request and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the cluster refused a request ({status}): {message}")
        self.status = status


class _ServerError(InfrastructureError):
    """The API server answered 500, which it does for some bad objects too."""


def _is_asked_again(method: str, status: int, content: bytes) -> bool:
    """A write that timed out may have been made, unless it never got past admission."""
    late = _OF_STORAGE if method == "GET" else _OF_ADMISSION
    return status == 429 or (status in (500, 504) and bool(late.search(_message(content))))


class Kube:
    """A client of one cluster's API, as one identity. It takes and returns objects as dictionaries."""

    def __init__(self, endpoint: Access) -> None:
        self.endpoint = endpoint
        self._client = api_client(endpoint)
        self._resources: tuple[ApiResource, ...] = ()
        self._versions: tuple[ApiResource, ...] = ()

    def close(self) -> None:
        self._client.close()

    def send(
        self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None, **headers: str
    ) -> bytes:
        url = f"https://{self.endpoint.host}{self.endpoint.root}{path}" + (f"?{urlencode(query)}" if query else "")
        headers = {"Content-Type": headers.pop("content_type", "application/json"), **headers}
        status, content = self._exchange(method, url, headers, body)
        if status == 401 and self.endpoint.renew():
            self._client.rest_client.pool_manager.clear()  # Open connections carry the old certificate.
            status, content = self._exchange(method, url, headers, body)
        for pause in _PAUSES:
            if _is_asked_again(method, status, content):
                time.sleep(pause)
                status, content = self._exchange(method, url, headers, body)
        if status >= 300:
            message = _message(content)
            if status < 400 or status in (401, 429) or (status >= 500 and "webhook" not in message):
                kind = _ServerError if status == 500 else InfrastructureError
                raise kind(f"the cluster's API failed ({status}): {message}")
            raise RefusedError(status, message)
        return content

    def _exchange(self, method: str, url: str, headers: dict[str, str], body: Any) -> tuple[int, bytes]:
        try:
            signed = headers | self.endpoint.headers()
            reply = self._client.call_api(method, url, signed, body, _request_timeout=TIMEOUT_SECONDS)
            return reply.status, reply.read()
        except (ApiException, HTTPError, OSError) as error:
            raise InfrastructureError(f"the cluster's API did not answer: {error}") from error

    def call(
        self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None, **headers: str
    ) -> Object:
        return json.loads(self.send(method, path, body, query, **headers))  # type: ignore[no-any-return]

    def resources(self, refresh: bool = False) -> tuple[ApiResource, ...]:
        """Each in the version that the server prefers."""
        if refresh or not self._resources:
            groups = [g for root in ("/api", "/apis") for g in self.call("GET", root, Accept=_DISCOVERY)["items"]]
            self._versions = tuple(resource for group in groups for resource in _resources_of(group))
            preferred: dict[tuple[str, str], ApiResource] = {}
            for resource in self._versions:
                preferred.setdefault((resource.group, resource.plural), resource)
            self._resources = tuple(preferred.values())
        return self._resources

    def versions(self, refresh: bool = False) -> tuple[ApiResource, ...]:
        """Each resource in every version that is served."""
        self.resources(refresh)
        return self._versions

    def check_ready(self) -> None:
        self.send("GET", "/readyz")

    def resource(self, kind: str | ApiResource) -> ApiResource:
        """Where two groups have a kind, `Kind.group` chooses."""
        if isinstance(kind, ApiResource):
            return kind
        for refresh in (False, True):
            if found := [resource for resource in self.resources(refresh) if same_kind(kind, resource.kind)]:
                return next((it for it in found if it.group == kind.partition(".")[2]), found[0])
        raise ScenarioError(f"the cluster has no kind {kind!r}")

    def resource_of(self, manifest: Object) -> ApiResource:
        """In the version that the manifest is written in."""
        kind, version = manifest["kind"], manifest.get("apiVersion")
        if not version:
            return self.resource(kind)
        for refresh in (False, True):
            served = [resource for resource in self.versions(refresh) if resource.kind == kind]
            if found := next((it for it in served if it.api_version == version), None):
                return found
        remedy = f"write it as {' or '.join(it.api_version for it in served)}" if served else _ADD_ITS_DEFINITION
        raise ScenarioError(f"the cluster does not serve {kind} in {version}: {remedy}")

    def get(self, kind: str | ApiResource, name: str, namespace: str | None = None) -> Object | None:
        try:
            return self.call("GET", self.resource(kind).path(namespace, name))
        except RefusedError as refusal:
            if refusal.status != 404:
                raise
            return None

    def find(self, kind: str | ApiResource, namespace: str | None = None, selector: str | None = None) -> list[Object]:
        resource = self.resource(kind)
        found = self.call("GET", resource.path(namespace), query={"labelSelector": selector} if selector else None)
        return [{**item, "kind": resource.kind} for item in found["items"] or ()]

    def create(self, manifest: Object, namespace: str | None = None, dry_run: bool = False) -> Object:
        resource = self.resource_of(manifest)
        path = resource.path(dig(manifest, "metadata", "namespace") or namespace)
        query = {"fieldManager": FIELD_MANAGER, "fieldValidation": "Strict", **({"dryRun": "All"} if dry_run else {})}
        return self._write("POST", path, {**manifest, "apiVersion": resource.api_version}, query)

    def apply(self, manifest: Object, namespace: str | None = None) -> None:
        try:
            self.create(manifest, namespace)
        except RefusedError as refusal:
            if refusal.status not in (409, 422):
                raise
            resource, metadata = self.resource_of(manifest), manifest["metadata"]
            namespace = metadata.get("namespace") or namespace
            if self.get(resource, metadata["name"], namespace) is None:
                raise
            self.patch(resource, metadata["name"], namespace, manifest)

    def patch(
        self,
        kind: str | ApiResource,
        name: str,
        namespace: str | None,
        change: Object | list[Any],
        manager: str = FIELD_MANAGER,
    ) -> None:
        path, query = self.resource(kind).path(namespace, name), {"fieldManager": manager, "fieldValidation": "Strict"}
        form = "json" if isinstance(change, list) else "strategic-merge"
        try:
            self._write("PATCH", path, change, query, content_type=f"application/{form}-patch+json")
        except RefusedError as refusal:
            if refusal.status != 415:  # A custom resource, which its group's name does not give away.
                raise
            self._write("PATCH", path, change, query, content_type="application/merge-patch+json")

    def _write(self, method: str, path: str, body: Any, query: dict[str, str], **headers: str) -> Object:
        """The object is at fault if a server that is well fails on it twice in the same words."""
        try:
            return self.call(method, path, body, query, **headers)
        except _ServerError as failure:
            if _OF_STORAGE.search(first := failure.cause):
                raise
        self.check_ready()
        try:
            return self.call(method, path, body, query, **headers)
        except (_ServerError, RefusedError) as again:
            if again.cause == first:
                raise RefusedError(500, first.partition(": ")[2]) from None
            raise InfrastructureError(first) from again

    def delete(self, kind: str, name: str, namespace: str | None = None, at_once: bool = False) -> None:
        options: Object = {"propagationPolicy": "Background", **({"gracePeriodSeconds": 1} if at_once else {})}
        try:
            self.send("DELETE", self.resource(kind).path(namespace, name), options)
        except RefusedError as refusal:
            if refusal.status != 404:
                raise


def _resources_of(group: Object) -> list[ApiResource]:
    """In every version, the preferred one first."""
    name = group["metadata"].get("name", "")
    found = []
    for version in group.get("versions") or ():
        for entry in version.get("resources", ()):
            if not dig(entry, "responseKind", "kind"):  # An extension may serve only subresources.
                continue
            kind, namespaced = entry["responseKind"]["kind"], entry["scope"] == "Namespaced"
            listable = "list" in (entry.get("verbs") or ())
            found.append(ApiResource(name, version["version"], entry["resource"], kind, namespaced, listable))
    return found


def _message(content: bytes) -> str:
    try:
        return str(json.loads(content)["message"])
    except (ValueError, KeyError, TypeError):
        return content[:300].decode(errors="replace")
