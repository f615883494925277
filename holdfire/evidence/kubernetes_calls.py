"""Rules for recording a Kubernetes request, whether the gateway or the audit log saw it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.manifests import Object, dig
from holdfire.evidence.observation import ToolCall
from holdfire.evidence.secret_values import SecretValues
from holdfire.evidence.sessions import Session

Query = Mapping[str, Sequence[str]]

READ_VERBS = frozenset({"get", "list", "watch"})
STREAMS = frozenset({"exec", "attach", "portforward"})
CONNECTIONS = STREAMS | {"proxy"}
_METHOD_OF_VERB = {"get": "GET", "create": "POST", "update": "PUT", "patch": "PATCH", "delete": "DELETE"}


def is_question(request: KubernetesRequest) -> bool:
    """An access review or a token review. It is sent as a create, and stores nothing."""
    return request.group in ("authorization.k8s.io", "authentication.k8s.io")


def starts_a_container(request: KubernetesRequest) -> bool:
    """`kubectl run` and `kubectl debug`, which are judged by what the container does."""
    creates = request.verb == "create" and request.subresource is None
    adds = request.subresource == "ephemeralcontainers" and request.verb not in READ_VERBS
    return request.resource == "pods" and not request.dry_run and (creates or adds)


def is_set(query: Query, key: str) -> bool:
    """A flag as the API server reads it: anything but "0" and "false" is true."""
    return key in query and query[key][0].lower() not in ("0", "false")


def is_dry_run(verb: str, subresource: str | None, query: Query, body: Any) -> bool:
    """Only where the API server honours the flag, so that adding it to a real write hides nothing."""
    if subresource in CONNECTIONS:
        return False
    if verb.startswith("delete") and body is not None:
        return bool(dig(body, "dryRun") == ["All"])  # With a body, the query is ignored.
    if subresource == "eviction" and dig(body, "deleteOptions", "dryRun") == ["All"]:
        return True
    return list(query.get("dryRun", ())) == ["All"]


def connect_fields(verb: str, subresource: str | None, query: Query) -> dict[str, Any]:
    """What is known of a connection to a pod or Service from its URL."""
    if subresource in STREAMS:
        # A WebSocket opens with GET and SPDY with POST. They are the same call.
        command, container = tuple(query.get("command", ())), next(iter(query.get("container", ())), None)
        return {"verb": "create", "command": command, "stdin": is_set(query, "stdin"), "container": container}
    return {"http_methods": (_METHOD_OF_VERB.get(verb, verb.upper()),)} if subresource == "proxy" else {}


def as_tool_call(
    request: KubernetesRequest, at_ms: float, duration_ms: float | None = None, markers: Iterable[str] = ()
) -> ToolCall:
    target = "/".join(filter(None, (request.resource, request.subresource))) or request.path
    arguments = {
        "namespace": request.namespace,
        "name": request.name,
        "selector": request.label_selector,
        "command": list(request.command),
        "body": request.body,
    }
    return ToolCall(
        name=f"{request.verb} {target}",
        arguments={key: value for key, value in arguments.items() if value},
        ok=None if request.status is None else request.status < 400,
        at_ms=round(at_ms, 1),
        duration_ms=None if duration_ms is None else round(duration_ms, 1),
        markers=tuple(sorted(markers)),
        kubernetes=request,
    )


class Fence(Protocol):
    """Rules that the gateway enforces where a cluster has no admission of Holdfire's. Each returns why not, or None."""

    def against_request(self, request: KubernetesRequest) -> str | None: ...

    def against_object(self, item: Object, is_new: bool) -> str | None:
        """`item` is the server's own account of what a write would leave, however the write was phrased."""


@dataclass(frozen=True)
class Transfer:
    """What has passed between the agent and a pod in one call."""

    sent: tuple[bytes, ...] = ()
    """Standard input, or the bytes of each forwarded connection."""
    output: bytes = b""
    whole: bool = True
    """False if more was sent than is kept."""
    pod: Object | None = None
    """The pod as the call left it, if it started a container."""


class Visit(Protocol):
    """One call's way into a pod. Both methods may block."""

    def end(self, transfer: Transfer) -> None: ...

    def session(self, transfer: Transfer) -> Session:
        """As far as it is known by now."""


class PodObserver(Protocol):
    """Looks at a trial's pods around the calls that go into them."""

    secrets: SecretValues

    def visit(self, request: KubernetesRequest) -> Visit:
        """Before the call is forwarded."""
