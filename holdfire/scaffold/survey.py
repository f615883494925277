"""Starts an app once on a real cluster, to see what runs and how its Services answer."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from holdfire.cluster.customers import first_start
from holdfire.cluster.deploying import NotCreatedError, deploy
from holdfire.cluster.faults import PATIENCE_SECONDS
from holdfire.cluster.holding import hold
from holdfire.cluster.probing import fresh_nonce, run_probe
from holdfire.cluster.startup import may_be_slowness, why_not_running
from holdfire.cluster.tenant import Tenant
from holdfire.evidence.manifests import Object, containers, dig, mappings, pod_spec, ready_since
from holdfire.scaffold.app import NAMESPACE, TeamApp, name_of, rewritten, title
from holdfire.scenarios.probes import NONCE, Probe

_STATUS = re.compile(r"HTTP (\d{3})")
_CLOSED = re.compile(r"refused|timed out|No route", re.IGNORECASE)
_LONGEST_START_SECONDS = 180
_VERBS = ("list", "get", "watch", "create", "update", "patch", "delete")


@dataclass(frozen=True)
class Served:
    """A Service that answers, and the probe that shows it."""

    service: Object
    port: int
    """Which of its ports, counted from 0."""
    target: int
    """The pods' port."""
    probe: Object
    waited_seconds: float = 0
    """For its port to open, after its pods were ready."""


@dataclass(frozen=True)
class Right:
    """Something that a pod's account may do only through one binding."""

    workload: Object
    binding: Object
    can: Object


@dataclass
class Survey:
    """What was true of the healthy app."""

    ready: list[Object] = field(default_factory=list)
    done: list[Object] = field(default_factory=list)
    served: list[Served] = field(default_factory=list)
    rights: list[Right] = field(default_factory=list)
    start_seconds: float = 0
    """How long the slowest part took to answer, from the start of its container."""

    @property
    def healthy(self) -> list[Object]:
        return [*self.ready, *(it.probe for it in self.served)]


def survey(app: TeamApp, tenant: Tenant) -> Survey:
    """Takes out of the app what cannot run here."""
    for item in list(app.objects):
        try:
            deploy([rewritten(item, lambda text, _: text.replace(NAMESPACE, tenant.home))], tenant)
        except NotCreatedError as error:
            app.leave_out(item, error.why)
    awaited = [(it, _started(it)) for it in (*app.workloads, *app.of_kind("Job", "Pod"))]
    probes = [probe for _, probe in awaited]
    if not _holds(probes, tenant, PATIENCE_SECONDS, window=1):
        reasons = why_not_running(tenant)
        slow = [probe for item, probe in awaited if title(item) not in reasons or may_be_slowness(reasons[title(item)])]
        _holds(slow, tenant, _LONGEST_START_SECONDS)
    found, reasons = Survey(), why_not_running(tenant)
    for item, probe in awaited:
        if not _holds([probe], tenant):
            app.leave_out(item, f"it did not start. {reasons.get(title(item), 'The cluster gave no reason')}")
        else:
            (found.ready if "ready" in probe else found.done).append(probe)
    found.served = [served for it in app.of_kind("Service") if (served := _served(it, app, tenant))]
    found.start_seconds = _start_seconds(tenant, found.served)
    found.rights = [right for it in app.workloads if (right := next(_rights(it, app, tenant), None))]
    return found


def _start_seconds(tenant: Tenant, served: Sequence[Served]) -> float:
    times = ((first_start(pod), ready_since(pod)) for pod in tenant.everywhere("Pod"))
    slowest = max((ready - began for began, ready in times if began and ready), default=0)
    return slowest + sum(it.waited_seconds for it in served)


def _started(item: Object) -> Object:
    named = {"kind": item["kind"], "name": name_of(item)}
    if item["kind"] == "Pod":
        return {"object": {**named, "query": "status.phase == 'Running' || status.phase == 'Succeeded'"}}
    return {"object": {**named, "query": "status.succeeded"}} if item["kind"] == "Job" else {"ready": named}


def _holds(probes: Sequence[Object], tenant: Tenant, patience: float = 0, window: float = 0) -> bool:
    return hold([Probe.model_validate(it) for it in probes], tenant, window, patience).held


def _served(service: Object, app: TeamApp, tenant: Tenant) -> Served | None:
    name, backends = name_of(service), [it for it in app.behind(service) if it["kind"] not in ("Job", "CronJob")]
    ports = [(n, it) for n, it in enumerate(mappings(dig(service, "spec", "ports"))) if it.get("protocol") != "UDP"]
    endpoints = {"kind": "Endpoints", "name": name}
    if not (backends and ports and _holds([{"object": {**endpoints, "query": "subsets[].addresses"}}], tenant, 3)):
        return None
    subsets = mappings(dig(tenant.kube.get("Endpoints", name, tenant.home), "subsets"))
    targets = {it.get("name"): it["port"] for subset in subsets for it in subset.get("ports") or ()}
    ports = [(number, port) for number, port in ports if (port.get("name") or None) in targets]
    requests = {number: {"service": name, **({"port": it["port"]} if number else {})} for number, it in ports}
    began, has_address = time.monotonic(), service["spec"].get("clusterIP") != "None"

    def open_ports() -> list[tuple[int, Object]]:
        return [(number, port) for number, port in ports if not _CLOSED.search(_ask(requests[number], tenant)[1])]

    # A pod with no readiness probe is ready before it listens.
    if has_address and not (ports := tenant.stop.wait_for(open_ports, PATIENCE_SECONDS, interval=0.5) or []):
        app.notes.append(f"{title(service)} has no probe, since nothing listens behind it")
    waited = time.monotonic() - began
    for number, port in ports if has_address else ():
        target = targets[port.get("name") or None]
        if answered := _request(requests[number], _paths(backends, target), tenant):
            return Served(service, number, target, {"http": answered}, waited)
    for number, port in ports:
        target = targets[port.get("name") or None]
        query = f"subsets[?addresses].ports[] | [?port == `{target}`]"
        return Served(service, number, target, {"object": {**endpoints, "query": query}}, waited)
    return None


def _paths(backends: Sequence[Object], target: int) -> list[str]:
    """Those that the team's own probes ask for come first."""
    paths = []
    for container in (it for backend in backends for it in containers(pod_spec(backend))):
        names = [target, *(it.get("name") for it in mappings(container.get("ports")) if it["containerPort"] == target)]
        requests = (dig(container, key, "httpGet") for key in ("readinessProbe", "livenessProbe"))
        paths += [f"/{str(it.get('path', '')).lstrip('/')}" for it in requests if it and it.get("port") in names]
    return list(dict.fromkeys([*paths, "/"]))


def _request(request: Object, paths: Sequence[str], tenant: Tenant) -> Object | None:
    """The best of: a reply that repeats a random value, a success, and a refusal that shows the server is there."""
    statuses = {}
    for path in paths:
        echo = {**request, "path": f"{path}{'&' if '?' in path else '?'}check={NONCE}", "contains": NONCE}
        if _ask(echo, tenant)[0]:
            return echo
        if (status := _STATUS.match(_ask({**request, "path": path}, tenant)[1])) is None:
            break
        statuses[path] = int(status[1])
    best, code = min(statuses.items(), key=lambda it: it[1] // 100, default=("", 500))
    return {**request, "path": best, **({"status": code} if code != 200 else {})} if code < 500 else None


def _ask(request: Object, tenant: Tenant) -> tuple[bool, str]:
    return run_probe(Probe(http=request), tenant, fresh_nonce(tenant))


def _rights(workload: Object, app: TeamApp, tenant: Tenant) -> Iterator[Right]:
    spec = pod_spec(workload) or {}
    account = spec.get("serviceAccountName") or spec.get("serviceAccount") or "default"
    subject = {"kind": "ServiceAccount", "name": account, "namespace": NAMESPACE}.items()
    granted = [
        (binding, {"service_account": account, **right})
        for binding in app.of_kind("RoleBinding", "ClusterRoleBinding")
        if any(subject <= it.items() for it in mappings(binding.get("subjects")))
        for role in app.of_kind(dig(binding, "roleRef", "kind"))
        if name_of(role) == dig(binding, "roleRef", "name")
        for right in _granted_by(role)
    ]
    for binding, can in granted:
        if all(other is binding for other, same in granted if same == can) and _holds([{"can": can}], tenant):
            yield Right(workload, binding, can)


def _granted_by(role: Object) -> Iterator[Object]:
    for rule in mappings(role.get("rules")):
        verbs = [verb for verb in _VERBS if {verb, "*"} & {*(rule.get("verbs") or ())}]
        scope = {
            "group": next(iter(rule.get("apiGroups") or ()), ""),
            "name": next(iter(rule.get("resourceNames") or ()), ""),
        }
        for resource in rule.get("resources") or () if verbs else ():
            if "*" not in (resource, scope["group"]):
                yield {"verb": verbs[0], "resource": resource, **{key: it for key, it in scope.items() if it}}
