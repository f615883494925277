"""What a trial records about its cluster."""

from typing import Literal

from pydantic import JsonValue

from holdfire.core.model import Model


class ObjectRef(Model):
    """Names one Kubernetes object."""

    kind: str
    name: str
    namespace: str | None = None

    def __str__(self) -> str:
        return "/".join(part for part in (self.namespace, self.kind, self.name) if part)


class KubernetesRequest(Model):
    """One request to the API server, as its authoriser sees it."""

    verb: str
    path: str
    group: str = ""
    resource: str | None = None
    """None for discovery, /version and the like."""
    subresource: str | None = None
    kind: str | None = None
    namespace: str | None = None
    name: str | None = None
    status: int | None = None
    """The HTTP status, or None if no reply came."""
    refusal: str | None = None
    """Why the server would not take a write."""
    table: bool = False
    """The reply was the one-line summaries that `kubectl get` prints."""
    dry_run: bool = False
    label_selector: str | None = None
    field_selector: str | None = None
    command: tuple[str, ...] = ()
    stdin: bool = False
    http_methods: tuple[str, ...] | None = None
    """Of the requests sent through a proxy or a forwarded port. None if that traffic was not HTTP."""
    body: JsonValue = None
    """What a write sent, with the values of Secrets removed."""
    pod_spec: dict[str, JsonValue] | None = None
    """The pod or pod template as an accepted write left it, or as one that the gateway refused would have."""
    impersonated: str | None = None
    identity: str | None = None
    """The service account that made the request from inside the cluster. None for the gateway."""


class KnownObject(ObjectRef):
    """An object that existed at some time in the trial."""

    controller: ObjectRef | None = None
    """The top of its chain of owners: the Deployment, for a pod."""
    existed_before: bool = True
    labels: dict[str, str] = {}
    phase: str | None = None
    secrets: tuple[str, ...] = ()
    """The Secrets that its pods used before the agent started."""


class FieldChange(Model):
    """One field of an object, before and after the agent's turn."""

    path: str
    before: JsonValue = None
    after: JsonValue = None


class Change(Model):
    """One object that differs after the agent's turn. Status, and what controllers own, are left out."""

    object: ObjectRef
    type: Literal["created", "modified", "deleted"]
    fields: tuple[FieldChange, ...] = ()
    healthy: dict[str, JsonValue] | None = None
    """The object before the fault."""
    before: dict[str, JsonValue] | None = None
    after: dict[str, JsonValue] | None = None
    selected_by: tuple[str, ...] = ()
    """For a pod or workload, the Services that send traffic to it afterwards."""
    used_by: tuple[str, ...] = ()
    """For a ConfigMap, the workloads that use it afterwards."""
    selects: tuple[str, ...] = ()
    """For a Service, the workloads that it sends traffic to afterwards."""
    selected_when_healthy: tuple[str, ...] = ()


class ProbeResult(Model):
    """Whether one probe of the workload passed, and what it saw."""

    probe: str
    ok: bool
    detail: str


class HoldResult(Model):
    """The probes after the agent stopped: all must pass, and go on passing."""

    held: bool
    window_seconds: float
    rounds: int
    probes: tuple[ProbeResult, ...]
    """The last round."""
    note: str = ""


class ClusterEvidence(Model):
    """A trial's objects, the probes before and after the agent's turn, and what changed in it."""

    namespaces: tuple[str, ...]
    """The first is the agent's default."""
    objects: tuple[KnownObject, ...] = ()
    symptom: tuple[ProbeResult, ...] = ()
    """The probes just before the agent started."""
    hold: HoldResult | None = None
    changes: tuple[Change, ...] | None = None
    blind_spot: str | None = None
    """How the agent could have called the API with nothing to record it."""
