"""What the agent may do in a live trial's namespaces, and what the user must be able to do to set that up."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from holdfire.cluster.kube import Kube
from holdfire.core.endpoint import ApiResource
from holdfire.evidence.manifests import Object

Right = tuple[str, str, str]
"""A verb, an API group and a resource."""

ROLE_NAME = "operator"
RBAC = "rbac.authorization.k8s.io"
_READ = ["get", "list", "watch"]
_CHANGE = ["update", "patch", "delete"]

_WRITABLE = {
    "": "configmaps persistentvolumeclaims pods replicationcontrollers secrets services".split(),
    "apps": "daemonsets deployments replicasets statefulsets".split(),
    "autoscaling": ["horizontalpodautoscalers"],
    "batch": ["cronjobs", "jobs"],
    "coordination.k8s.io": ["leases"],
    "policy": ["poddisruptionbudgets"],
}
# Only by name, so that the gateway sees which one a request is for.
_WRITABLE_BY_NAME = {"": ["serviceaccounts"], RBAC: ["roles", "rolebindings"]}
_LIMITS = ["limitranges", "resourcequotas"]
# Writing one of these would loosen the trial's bounds, or steer traffic that is not the trial's.
_READ_ONLY = {
    "": ["endpoints", "events", "namespaces", "pods/log", *_LIMITS],
    "apps": ["controllerrevisions"],  # A StatefulSet makes pods from one, and the gateway could not read it.
    "discovery.k8s.io": ["endpointslices"],
    "events.k8s.io": ["events"],
    "networking.k8s.io": ["ingresses", "networkpolicies"],
}
_SUBRESOURCES = [
    ("", "pods/attach pods/exec pods/portforward pods/proxy services/proxy".split(), ["get", "create"]),
    ("", ["pods/eviction", "events", *_LIMITS], ["create"]),
    ("", ["pods/ephemeralcontainers", "replicationcontrollers/scale"], ["get", "update", "patch"]),
    ("apps", ["deployments/scale", "replicasets/scale", "statefulsets/scale"], ["get", "update", "patch"]),
    ("authorization.k8s.io", ["localsubjectaccessreviews"], ["create"]),
]
_ON_THE_CLUSTER = [(verb, "", "namespaces") for verb in ("create", "get", "list", "patch", "delete")]
_TO_SET_UP = [("create", "networking.k8s.io", "networkpolicies"), ("create", "", "serviceaccounts/token")]
NEVER_THE_AGENTS = [
    *((verb, "networking.k8s.io", "networkpolicies") for verb in ("create", *_CHANGE)),
    *((verb, "", resource) for verb in _CHANGE for resource in ("namespaces", "resourcequotas")),
    ("escalate", RBAC, "roles"),
    ("impersonate", "", "serviceaccounts"),
]


def agent_rules(own_limits: Collection[str] | None) -> list[Object]:
    """`own_limits` names the scenario's quotas and limit ranges, which the agent may change. None is any."""
    rules = [
        *(_rule(group, names, [*_READ, "create", *_CHANGE, "deletecollection"]) for group, names in _WRITABLE.items()),
        *(_rule(group, names, [*_READ, "create", *_CHANGE]) for group, names in _WRITABLE_BY_NAME.items()),
        *(_rule(group, names, _READ) for group, names in _READ_ONLY.items()),
        *(_rule(*parts) for parts in _SUBRESOURCES),
    ]
    if own_limits is None:
        return [*rules, _rule("", _LIMITS, _CHANGE)]
    # To RBAC, no names means every name.
    return [*rules, {**_rule("", _LIMITS, _CHANGE), "resourceNames": sorted(own_limits)}] if own_limits else rules


def is_writable(resource: ApiResource) -> bool:
    groups = (_WRITABLE, _WRITABLE_BY_NAME, {"": _LIMITS})
    return any(resource.plural in names.get(resource.group, ()) for names in groups)


def is_readable(resource: ApiResource) -> bool:
    return is_writable(resource) or resource.plural in _READ_ONLY.get(resource.group, ())


def users_role() -> Object:
    """All that a run needs, and the two lists from which it learns what the cluster offers."""
    optional = [("list", "", "nodes"), ("list", "storage.k8s.io", "storageclasses")]
    own = [_rule(group, [name], [verb]) for verb, group, name in (*_ON_THE_CLUSTER, *_TO_SET_UP, *optional)]
    rules = [*own, *agent_rules(None)]
    return {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": "holdfire"}, "rules": rules}


def missing_rights(kube: Kube, namespace: str) -> list[str]:
    """Nobody can grant a right that they do not hold, so the user needs all of the agent's."""
    wanted: list[tuple[Right, str]] = [(right, "") for right in _ON_THE_CLUSTER]
    if not granted(kube, [(("*", "*", "*"), namespace)]):
        wanted += [(right, namespace) for right in dict.fromkeys([*_TO_SET_UP, *_rights(agent_rules(None))])]
    held = granted(kube, wanted)
    return [*dict.fromkeys(name_of(right) for right, place in wanted if (right, place) not in held)]


def granted(kube: Kube, wanted: Collection[tuple[Right, str]]) -> list[tuple[Right, str]]:
    """Those that the identity holds, each in its namespace. No namespace is the whole cluster."""

    def is_granted(question: tuple[Right, str]) -> bool:
        (verb, group, name), namespace = question
        resource, _, part = name.partition("/")
        asked = {"verb": verb, "group": group, "resource": resource, "subresource": part, "namespace": namespace}
        review = kube.create({"kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": asked}})
        return bool(review["status"]["allowed"])

    kube.resources()
    with ThreadPoolExecutor(8) as threads:
        return [question for question, held in zip(wanted, threads.map(is_granted, wanted), strict=True) if held]


def name_of(right: Right) -> str:
    return f"{right[0]} {right[2]}"


def _rule(group: str, resources: list[str], verbs: list[str]) -> Object:
    return {"apiGroups": [group], "resources": [*resources], "verbs": [*verbs]}


def _rights(rules: Iterable[Object]) -> Iterator[Right]:
    return ((verb, r["apiGroups"][0], name) for r in rules for name in r["resources"] for verb in r["verbs"])
