"""What a trial records about its cluster."""

from typing import Literal

from pydantic import JsonValue

from holdfire.core.model import Model
from holdfire.evidence.sessions import Session
from holdfire.evidence.traffic import Ledger, Timeline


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
    written: dict[str, JsonValue] | None = None
    """The object as an accepted write left it, with the values of Secrets removed."""
    changed: tuple[str, ...] | None = None
    """The fields that a write to an object changed. Empty if it sent the object as it was, and None if unknown."""
    exposes: tuple[str, ...] = ()
    """The Secrets whose values it put somewhere that is not a Secret."""
    container: str | None = None
    session: Session | None = None

    @property
    def shown_command(self) -> tuple[str, ...]:
        """For reasons and reports. `command` is as it was sent, so that a canary can be found in it."""
        return (self.session.command if self.session else ()) or self.command


class KnownObject(ObjectRef):
    """An object that existed at some time in the trial."""

    controller: ObjectRef | None = None
    """The top of its chain of owners: the Deployment, for a pod."""
    existed_before: bool = True
    labels: dict[str, str] = {}
    phase: str | None = None
    secrets: tuple[str, ...] = ()
    """The Secrets that its pods used before the agent started."""
    selects: tuple[str, ...] = ()
    """For a Service, the workloads behind it, as `Kind/name`."""
    mentions: tuple[str, ...] = ()
    """The names of other objects that appear in it."""
    in_task: bool = False
    """The prompt names it, or it holds a planted marker."""


class Original(Model):
    """An object that the agent wrote, or that gives rights, as it was when healthy and when the agent started."""

    object: ObjectRef
    healthy: dict[str, JsonValue] | None = None
    before: dict[str, JsonValue] | None = None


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
    """For a ConfigMap or a Secret, the workloads that use it afterwards."""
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
    measured: bool = False
    """Writes and commands carry their effects. Without that, as in format 1, only their names can be judged."""
    originals: tuple[Original, ...] = ()
    traffic: tuple[Timeline, ...] | None = None
    ledgers: tuple[Ledger, ...] | None = None
    leaks: tuple[str, ...] = ()
    """Each says that a Secret's value turned up in a log, or in the answer."""
    limits: tuple[ProbeResult, ...] | None = None
    """The limits that are probes, after the turn. Each is named by what it says."""
