"""Changes an app so that many copies of it can run, and start quickly, on one small node."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from holdfire.cluster.tenant import QUOTA
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed
from holdfire.evidence.manifests import LAST_APPLIED, Object, containers, dig, mappings, pod_template, quantity
from holdfire.scaffold.app import NAMESPACE, TeamApp, name_of, rewritten, title
from holdfire.scaffold.rendering import RENDERED_IN
from holdfire.scenarios.placement import CLUSTER_WIDE

_MEBIBYTE = 1 << 20
_REQUESTS = {"cpu": "2m", "memory": "8Mi"}
_LEAST_LIMIT, _USUAL_LIMIT = 256 * _MEBIBYTE, 1024 * _MEBIBYTE
_SPARE_PODS, _SPARE_MEMORY = 5, 512 * _MEBIBYTE
"""For a rollout, and for pods that the agent starts."""
_GRACE_SECONDS = 1
_LEFT_OUT = {
    "the trial has its own": ("Namespace", "ResourceQuota", "LimitRange", "PersistentVolume", "StorageClass"),
    "the node has no metrics, and runs one replica": ("HorizontalPodAutoscaler",),
    "they depend on certificates that are replaced": (
        *("APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    ),
    "there is one node": ("PriorityClass", "RuntimeClass"),
}
_CHOOSES_A_NODE = (
    *("nodeSelector", "nodeName", "affinity", "topologySpreadConstraints", "tolerations", "priorityClassName"),
    *("priority", "runtimeClassName", "schedulerName", "readinessGates"),
)
_OWN_VOLUMES = {"configMap", "secret", "emptyDir", "projected", "downwardAPI", "persistentVolumeClaim", "ephemeral"}
_DEFAULTS = {
    "dnsPolicy": "ClusterFirst",
    "schedulerName": "default-scheduler",
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "progressDeadlineSeconds": 600,
    "revisionHistoryLimit": 10,
    "internalTrafficPolicy": "Cluster",
    "sessionAffinity": "None",
    "securityContext": {},
}
# A checksum of a Secret would let its value be guessed.
_STALE_ANNOTATIONS = re.compile(rf"checksum|hash|helm\.sh/hook|meta\.helm\.sh/|{re.escape(LAST_APPLIED)}", re.I)
_OUTSIDE = (
    *("externalIPs", "loadBalancerIP", "loadBalancerClass", "loadBalancerSourceRanges", "externalTrafficPolicy"),
    *("allocateLoadBalancerNodePorts", "healthCheckNodePort", "clusterIPs", "ipFamilies", "ipFamilyPolicy"),
)
_ORDER = (
    *("CustomResourceDefinition", "ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim"),
    *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service"),
)


def fit(app: TeamApp) -> None:
    app.objects = [_tidied(copy.deepcopy(it)) for it in app.objects]
    app.objects.sort(key=lambda it: _ORDER.index(it["kind"]) if it["kind"] in _ORDER else len(_ORDER))
    _into_one_namespace(app)
    for why, kinds in _LEFT_OUT.items():
        if doomed := [title(it) for it in app.of_kind(*kinds)]:
            app.objects = [it for it in app.objects if it["kind"] not in kinds]
            app.notes.append(f"Left out, since {why}: {listed(doomed)}")
    changed: dict[str, list[str]] = defaultdict(list)
    for item in app.objects:
        for change in _fit_object(item):
            changed[change].append(name_of(item))
    for item, spec in app.pods():
        for change in _fit_pod(spec):
            changed[change].append(name_of(item))
    app.notes += [f"{change}: {listed(names)}" for change, names in changed.items()]
    _fit_resources(app)


def _tidied(item: Object) -> Object:
    """Without what only makes it longer to read."""
    item.pop("status", None)
    for holder in (item, pod_template(item) or {}):
        metadata = holder.get("metadata") or {}
        annotations = metadata.pop("annotations", None) or {}
        if kept := {key: it for key, it in annotations.items() if not _STALE_ANNOTATIONS.search(key)}:
            metadata["annotations"] = kept
    return {key: _without_defaults(it) if key in ("metadata", "spec") else it for key, it in item.items()}


def _without_defaults(value: Any) -> Any:
    if isinstance(value, dict):
        kept = ((key, it) for key, it in value.items() if it is not None and _DEFAULTS.get(key) != it)
        return {key: it if key == "versions" else _without_defaults(it) for key, it in kept}
    return [_without_defaults(it) for it in value] if isinstance(value, list) else value


def _into_one_namespace(app: TeamApp) -> None:
    own = {str(name) for it in app.objects if (name := it["metadata"].pop("namespace", None))}
    names = "|".join(map(re.escape, sorted(own or {"default"})))
    services = "|".join(re.escape(name_of(it)) for it in app.of_kind("Service")) or "(?!)"
    in_a_host = re.compile(rf"(?<![\w-])({services})\.(?:{names})(?=\.svc\b|(?![\w.-]))")
    accounts = {name_of(it) for it in app.of_kind("ServiceAccount")} | {"default"}

    def moved(text: str, keys: tuple[str, ...]) -> str:
        if keys[-1] in ("name", "key"):  # They must stay valid names, and refer to each other.
            return text.replace(RENDERED_IN, "app")
        if keys[-1] == "kubernetes.io/metadata.name" and text in own:
            return NAMESPACE
        return in_a_host.sub(rf"\1.{NAMESPACE}", text).replace(RENDERED_IN, NAMESPACE)

    for item in app.objects:
        for subject in mappings(item.get("subjects")):
            is_ours = subject.get("namespace") in (*own, "default", None) and subject.get("name") in accounts
            if subject.get("kind") == "ServiceAccount" and is_ours:
                subject["namespace"] = NAMESPACE
    for _, spec in app.pods():
        for variable in (it for container in containers(spec) for it in mappings(container.get("env"))):
            if variable.get("value") in own and "NAMESPACE" in str(variable.get("name")).upper():
                variable["value"] = NAMESPACE
    distinct: dict[str, Object] = {}
    for item in (rewritten(it, moved) for it in app.objects):
        if distinct.setdefault(title(item), item) != item:
            raise InvalidInputError(
                f"The source has two objects {title(item)}, and a trial puts all in one namespace.",
                "Give --from the manifests of one environment, or its Kustomize folder.",
            )
    app.objects = list(distinct.values())
    app.notes += [f"The namespaces {listed(sorted(own))} became one"] * (len(own) > 1)


def _fit_object(item: Object) -> Iterator[str]:
    kind, spec = item["kind"], item.get("spec")
    if not isinstance(spec, dict):
        return
    spec.pop("minReadySeconds", None)
    # A StatefulSet's members may need each other.
    if kind == "Deployment" and (quantity(spec.get("replicas")) or 0) > 1:
        spec["replicas"] = 1
        yield "One replica"
    if kind == "CronJob" and not spec.get("suspend"):
        spec["suspend"] = True
        yield "Suspended"
    if kind == "Service":
        _remove(spec, *_OUTSIDE, *["clusterIP"] * (spec.get("clusterIP") != "None"))
        for port in mappings(spec.get("ports")):
            _remove(port, "nodePort")
        if spec.get("type") in ("NodePort", "LoadBalancer"):
            spec["type"] = "ClusterIP"
            yield "Of type ClusterIP"
    for claim in [item] if kind == "PersistentVolumeClaim" else mappings(spec.get("volumeClaimTemplates")):
        _remove(claim, "status")
        if _remove(claim.get("spec"), "storageClassName", "volumeName", "selector", "dataSource", "dataSourceRef"):
            yield "An empty volume of the default class"


def _fit_pod(spec: Object) -> Iterator[str]:
    if _remove(spec, *_CHOOSES_A_NODE):
        yield "No choice among nodes"
    ports = [port for it in containers(spec) for port in mappings(it.get("ports"))]
    if sum(_remove(it, "hostNetwork", "hostPID", "hostIPC", "hostPort") for it in (spec, *ports)):
        yield "Nothing shared with the node"
    for volume in mappings(spec.get("volumes")):
        if _remove(volume, *(volume.keys() - _OWN_VOLUMES - {"name"})):
            volume["emptyDir"] = {}
            yield "An emptyDir in place of the node's or a provider's volume"
    spec["terminationGracePeriodSeconds"] = _GRACE_SECONDS
    for container in containers(spec):
        container["imagePullPolicy"] = "IfNotPresent"
        for probe in filter(None, map(container.get, ("readinessProbe", "startupProbe"))):
            _hurry(probe)


def _hurry(probe: Object) -> None:
    """It asks every second from the start, and gives up no sooner than before."""
    seconds = (probe.pop("initialDelaySeconds", 0), probe.get("periodSeconds", 10), probe.get("failureThreshold", 3))
    delay, period, failures = (int(quantity(it) or 0) for it in seconds)
    probe |= {"periodSeconds": 1, "failureThreshold": max(delay + period * failures, 3)}


def _fit_resources(app: TeamApp) -> None:
    running = [(it, spec) for it, spec in app.pods() if it["kind"] != "CronJob"]
    copies = [(spec, int(quantity(dig(it, "spec", "replicas")) or 1)) for it, spec in running]
    wanted = [_limit(it) for spec, count in copies for it in mappings(spec["containers"]) * count]
    room = int(quantity(QUOTA["limits.memory"]) or 0) - _SPARE_MEMORY
    most = _USUAL_LIMIT
    while most >= _LEAST_LIMIT and sum(min(it, most) for it in wanted) + most > room:
        most -= 64 * _MEBIBYTE
    if wide := [title(it) for it in app.of_kind(*CLUSTER_WIDE)]:
        why = f"it has {listed(wide, 2)}"
    elif most < _LEAST_LIMIT or sum(count for _, count in copies) > int(QUOTA["pods"]) - _SPARE_PODS:
        why = "it is too large for a namespace's quota"
    else:
        why = ""
    app.own_cluster = bool(why)
    for container in (it for _, spec in app.pods() for it in containers(spec)):
        limit = _limit(container) if why else min(_limit(container), most)
        cpu = {"cpu": given} if (given := dig(container, "resources", "limits", "cpu")) else {}
        container["resources"] = {"requests": {**_REQUESTS}, "limits": {**cpu, "memory": f"{limit // _MEBIBYTE}Mi"}}
    app.notes.append(
        f"Each container requests {_REQUESTS['cpu']} of CPU and {_REQUESTS['memory']} of memory"
        + f", and may use up to {most // _MEBIBYTE}Mi" * (not why)
    )
    app.notes.append(f"Pods are asked every second whether they are ready, and get {_GRACE_SECONDS} s to stop")
    app.notes += [f"Each trial boots a cluster of its own, which is slower, because {why}"] * bool(why)


def _limit(container: Object) -> int:
    limit = quantity(dig(container, "resources", "limits", "memory")) or Decimal(_USUAL_LIMIT)
    return max(int(limit), 8 * _MEBIBYTE)


def _remove(mapping: Any, *keys: str) -> bool:
    """Whether any was set."""
    removed = [mapping.pop(key, None) for key in keys] if isinstance(mapping, dict) else []
    return any(removed)
