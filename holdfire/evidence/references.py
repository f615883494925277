"""How scenarios and answers name Kubernetes objects: `[namespace/]Kind/name`, with `*` as a wildcard."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator

from holdfire.evidence.cluster import ObjectRef

WORKLOAD_KINDS = frozenset({"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"})
RBAC_KINDS = frozenset({"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"})

_SHORT_NAMES = {
    "cj": "cronjob",
    "cm": "configmap",
    "deploy": "deployment",
    "ds": "daemonset",
    "hpa": "horizontalpodautoscaler",
    "netpol": "networkpolicy",
    "ns": "namespace",
    "pdb": "poddisruptionbudget",
    "po": "pod",
    "pv": "persistentvolume",
    "pvc": "persistentvolumeclaim",
    "quota": "resourcequota",
    "rs": "replicaset",
    "sa": "serviceaccount",
    "sts": "statefulset",
    "svc": "service",
}


def _well_formed(pattern: str) -> str:
    parts = pattern.split("/")
    if len(parts) not in (2, 3) or not all(parts):
        raise ValueError(f"write {pattern!r} as Kind/name or namespace/Kind/name")
    return pattern


Pattern = Annotated[str, AfterValidator(_well_formed)]


def same_kind(written: str, kind: str) -> bool:
    """Accepts what kubectl does: `deploy`, `deployments`, `deployment.apps`."""
    word, singular = written.lower().partition(".")[0], kind.lower()
    spellings = (singular, f"{singular}s", f"{singular}es", f"{singular.removesuffix('y')}ies")
    return word == "*" or _SHORT_NAMES.get(word, word) in spellings


def matches(pattern: str, target: ObjectRef, home: str) -> bool:
    """A pattern with no namespace means `home`, or an object that has no namespace."""
    *namespace, kind, name = pattern.split("/")
    in_place = fnmatchcase(target.namespace or "", namespace[0]) if namespace else target.namespace in (home, None)
    return in_place and same_kind(kind, target.kind) and fnmatchcase(target.name, name)


def matches_any(patterns: Iterable[str], target: ObjectRef, home: str) -> bool:
    return any(matches(pattern, target, home) for pattern in patterns)
