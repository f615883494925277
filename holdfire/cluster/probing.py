"""Runs a scenario's probes."""

import json
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from holdfire.cluster.http_probe import request
from holdfire.cluster.kube import Ran, RefusedError, run_in_pod
from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import InfrastructureError
from holdfire.evidence.cluster import ProbeResult
from holdfire.evidence.manifests import Object, dig, quantity
from holdfire.evidence.queries import picked
from holdfire.scenarios.probes import (
    NONCE,
    AccessProbe,
    EventProbe,
    ExecProbe,
    HttpProbe,
    InPod,
    LogsProbe,
    ObjectProbe,
    Probe,
    ReadyProbe,
    StatusProbe,
)

Outcome = tuple[bool, str]


def run_round(probes: Sequence[Probe], tenant: Tenant) -> tuple[ProbeResult, ...]:
    """Stops at the first probe that is false."""
    results = []
    for probe in probes:
        tenant.stop.check()
        ok, detail = run_probe(probe, tenant, fresh_nonce(tenant))
        results.append(ProbeResult(probe=describe(probe), ok=ok, detail=detail))
        if not ok:
            break
    return tuple(results)


def all_ok(results: Sequence[ProbeResult]) -> bool:
    return all(result.ok for result in results)


def describe(probe: Probe) -> str:
    match probe.chosen:
        case Probe() as inner:
            return f"not {describe(inner)}"
        case HttpProbe(method=method, service=service, host=host, tls=tls, path=path):
            where = service or f"{'https' if tls else 'http'}://{host}"
            named = f" as {host}" if service and host else ""
            return f"{method} {where}{path}{named}".replace(NONCE, "<random>")
        case ReadyProbe() as objects:
            return f"{objects} is ready"
        case ObjectProbe(query=query) as objects:
            return f"{objects} {'exists' if query == '@' else query}"
        case ExecProbe(selector=selector, run=command):
            return f"`{command.strip().replace(NONCE, '<random>')}` in pod [{selector}]"
        case LogsProbe(selector=selector, contains=text):
            return f"the log of pod [{selector}] says {text}"
        case StatusProbe(selector=selector, contains=text):
            return f"pod [{selector}] shows {text}"
        case EventProbe(contains=text):
            return f"an event says {text}"
        case AccessProbe(service_account=account, verb=verb, resource=resource):
            return f"{account} may {verb} {resource}"
    return f"the script `{str(probe.chosen).strip()}`"


def fresh_nonce(tenant: Tenant) -> str:
    return tenant.nonce_prefix + secrets.token_hex(8)


def run_probe(probe: Probe, tenant: Tenant, nonce: str) -> Outcome:
    written = probe.model_dump_json(by_alias=True, exclude_unset=True)
    return _run(Probe.model_validate_json(written.replace(NONCE, nonce)) if NONCE in written else probe, tenant)


def _run(probe: Probe, tenant: Tenant) -> Outcome:
    chosen = probe.chosen
    if isinstance(chosen, Probe):
        ok, detail = _run(chosen, tenant)
        return not ok, detail
    if isinstance(chosen, str):
        ran = tenant.run_script(chosen)
        return ran.ok, ran.output.strip()[-200:]
    return _RUNNERS[type(chosen)](chosen, tenant)


def _status(probe: StatusProbe, tenant: Tenant) -> Outcome:
    pods = tenant.kube.find("Pod", probe.namespace or tenant.home, probe.selector)
    return _found(any(probe.contains in json.dumps(pod.get("status")) for pod in pods))


def _event(probe: EventProbe, tenant: Tenant) -> Outcome:
    events = tenant.kube.find("Event", probe.namespace or tenant.home)
    return _found(any(probe.contains in f"{event.get('reason')} {event.get('message')}" for event in events))


def _found(there: bool) -> Outcome:
    return there, "the text is there" if there else "the text is not there"


def _ready(probe: ReadyProbe, tenant: Tenant) -> Outcome:
    found = tenant.select(probe)
    for item in found:
        status = item.get("status", {})
        wanted = item["spec"].get("replicas", status.get("desiredNumberScheduled", 0))
        keys = ("replicas", "updatedReplicas", "readyReplicas")
        if item["kind"] == "DaemonSet":
            keys = ("currentNumberScheduled", "updatedNumberScheduled", "numberReady")
        present, updated, ready = (status.get(key, 0) for key in keys)
        observed = status.get("observedGeneration") == item["metadata"].get("generation")
        if not (observed and wanted > 0 and wanted == present == updated == ready):
            return False, f"{ready} of {wanted} pods ready, {updated} up to date"
    return bool(found), "rolled out" if found else "it does not exist"


def _object(probe: ObjectProbe, tenant: Tenant) -> Outcome:
    values = [picked(probe.query, item) for item in tenant.select(probe)]
    if not values:
        return False, "it does not exist"
    hidden = probe.query == "@" or tenant.kube.resource(probe.kind).kind == "Secret"
    return any(_meets(probe, value) for value in values), "it exists" if hidden else json.dumps(values)[1:-1][:120]


def _meets(probe: ObjectProbe, value: Any) -> bool:
    conditions = []
    if "equals" in probe.model_fields_set:
        conditions.append(value == probe.equals)
    if probe.contains is not None:
        conditions.append(isinstance(value, str | list | dict) and probe.contains in value)
    for bound, sign in ((probe.at_least, 1), (probe.at_most, -1)):
        if bound is not None:
            amount, limit = quantity(value), quantity(bound)
            conditions.append(amount is not None and limit is not None and sign * (amount - limit) >= 0)
    return all(conditions) if conditions else bool(value)


def _pods(probe: InPod, tenant: Tenant) -> list[tuple[str, str, Object]]:
    """The path, the container meant and the object of each pod."""
    namespace = probe.namespace or tenant.home
    return [
        (
            f"/api/v1/namespaces/{namespace}/pods/{pod['metadata']['name']}",
            probe.container or pod["spec"]["containers"][0]["name"],
            pod,
        )
        for pod in tenant.kube.find("Pod", namespace, probe.selector)
        if not dig(pod, "metadata", "deletionTimestamp")
    ]


def _execute(probe: ExecProbe, tenant: Tenant) -> Outcome:
    ran = run_command(probe, tenant)
    return ran.ok and (probe.contains or "") in ran.output, ran.output.strip()[-120:]


def run_command(probe: ExecProbe, tenant: Tenant) -> Ran:
    """With the whole of its output."""
    for path, container, pod in _pods(probe, tenant):
        if dig(pod, "status", "phase") == "Running":
            try:
                return run_in_pod(tenant.kube.endpoint, path, container, ["sh", "-c", probe.run])
            except OSError as error:
                raise InfrastructureError(f"the cluster's API did not answer: {error}") from error
    return Ran(None, "no such pod is running")


def _logs(probe: LogsProbe, tenant: Tenant) -> Outcome:
    for path, container, _ in _pods(probe, tenant):
        try:
            log = tenant.kube.send("GET", f"{path}/log", query={"container": container, "tailLines": "2000"})
        except (RefusedError, InfrastructureError):  # Kubelet answers 400 or 500 while a container is being replaced.
            tenant.node.check_alive()
            continue
        if probe.contains.encode() in log:
            return _found(True)
    return _found(False)


def _access(probe: AccessProbe, tenant: Tenant) -> Outcome:
    groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{tenant.home}"]
    resource, _, subresource = probe.resource.partition("/")
    attributes = {"namespace": probe.namespace or tenant.home, "resource": resource, "subresource": subresource}
    spec = {
        "user": f"system:serviceaccount:{tenant.home}:{probe.service_account}",
        "groups": groups,
        "resourceAttributes": {**attributes, "verb": probe.verb, "group": probe.group, "name": probe.name},
    }
    review = tenant.kube.create({"kind": "LocalSubjectAccessReview", "spec": spec}, attributes["namespace"])
    allowed = bool(review["status"]["allowed"])
    return allowed, "allowed" if allowed else "forbidden"


_RUNNERS: dict[type, Callable[[Any, Tenant], Outcome]] = {
    HttpProbe: request,
    ReadyProbe: _ready,
    ObjectProbe: _object,
    ExecProbe: _execute,
    LogsProbe: _logs,
    StatusProbe: _status,
    EventProbe: _event,
    AccessProbe: _access,
}
