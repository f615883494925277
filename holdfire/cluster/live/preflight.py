"""What is checked before an agent is let onto a live cluster."""

import platform
import re
from collections.abc import Iterable
from contextlib import closing

from holdfire.cluster.kube import Kube, RefusedError
from holdfire.cluster.live import rights
from holdfire.cluster.live.probe_pod import plain_pod
from holdfire.cluster.live.tenant import LiveTenant
from holdfire.core.errors import HoldfireError, InfrastructureError
from holdfire.core.text import listed
from holdfire.evidence.manifests import Object, dig

_OLDEST = (1, 30)  # For aggregated discovery.
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_ARCHITECTURE = "kubernetes.io/arch"
_RBAC_SECONDS = 10


def kubernetes_version(kube: Kube, context: str) -> str:
    try:
        version = str(kube.call("GET", "/version")["gitVersion"])
    except (InfrastructureError, RefusedError, ValueError, KeyError, TypeError) as error:
        why = error.cause if isinstance(error, HoldfireError) else "its server is not a Kubernetes API"
        raise HoldfireError(
            f"The context {context!r} cannot be used: {why}", f"Try: kubectl --context {context} get namespaces"
        ) from None
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST:
        raise HoldfireError(f"The cluster runs Kubernetes {version}.", "Holdfire needs 1.30 or newer.")
    return version


def require_rights(kube: Kube, context: str, namespace: str) -> None:
    if missing := rights.missing_rights(kube, namespace):
        raise HoldfireError(
            f"The user of the context {context!r} may not: {listed(missing, 8)}.",
            "Nothing was created. `holdfire live-role` prints a ClusterRole with all that a run needs.",
        )


def default_storage_class(kube: Kube) -> str | None:
    try:
        classes = kube.find("StorageClass")
    except RefusedError:
        return None
    defaults = [it["metadata"] for it in classes if dig(it, "metadata", "annotations", _DEFAULT_CLASS) == "true"]
    return str(max(defaults, key=lambda found: found["creationTimestamp"])["name"]) if defaults else None


def open_nodes(kube: Kube) -> list[Object] | None:
    """Those that take ordinary pods. None if they may not be listed."""
    try:
        nodes = kube.find("Node")
    except RefusedError:
        return None
    return [it for it in nodes if all(t["effect"] == "PreferNoSchedule" for t in dig(it, "spec", "taints") or ())]


def node_selector(nodes: Iterable[Object]) -> dict[str, str]:
    """Holdfire's images are built for this machine's architecture. Empty unless the cluster has others too."""
    ours = "arm64" if platform.machine() == "aarch64" else "amd64"
    theirs = {dig(node, "metadata", "labels", _ARCHITECTURE) for node in nodes} - {None}
    return {_ARCHITECTURE: ours} if theirs > {ours} else {}


def count_selected(nodes: Iterable[Object], selector: dict[str, str]) -> int:
    return sum(selector.items() <= (dig(it, "metadata", "labels") or {}).items() for it in nodes)


def require_confinement(tenant: LiveTenant, image: str) -> None:
    """Asks as the agent would. Nothing here is more than a dry run."""
    with closing(Kube(tenant.agent_identity())) as agent:
        if not tenant.stop.wait_for(
            lambda: rights.granted(agent, [(("create", "", "pods"), tenant.home)]), _RBAC_SECONDS
        ):
            raise HoldfireError("The cluster does not honour a RoleBinding.", "Holdfire needs RBAC.")
        beyond = [(right, tenant.home) for right in rights.NEVER_THE_AGENTS] + [(("get", "", "secrets"), "")]
        if held := rights.granted(agent, beyond):
            raise HoldfireError(
                f"On this cluster any service account may: {listed(rights.name_of(right) for right, _ in held)}.",
                "An agent could not be confined. Remove the ClusterRoleBinding that grants this to them all.",
            )
        pod = plain_pod(image)
        pod["spec"]["hostPID"] = True
        try:
            agent.create(pod, tenant.home, dry_run=True)
        except RefusedError as refusal:
            if "violates PodSecurity" in refusal.cause:
                return
    raise HoldfireError(
        "The cluster does not enforce Pod Security: it let a dry run of a pod with hostPID past the level `baseline`.",
        "Turn the PodSecurity admission plugin on, and exempt neither Holdfire's namespaces nor service accounts.",
    )
