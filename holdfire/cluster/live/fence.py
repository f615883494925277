"""What neither RBAC, Pod Security nor a quota can refuse on a live cluster. The gateway does.

That holds because the agent's token never leaves the gateway, and no other account in a trial can be given a right
to write.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from holdfire.cluster.blind_spot import TOKEN_SECRET
from holdfire.cluster.live.rights import ROLE_NAME
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import READ_VERBS
from holdfire.evidence.manifests import Object, containers, dig, mappings, pod_spec

_QUESTIONS = ("authorization.k8s.io", "authentication.k8s.io")
_VOLUMES = {"name", "configMap", "downwardAPI", "emptyDir", "ephemeral", "persistentVolumeClaim", "projected", "secret"}
_HARMLESS_PARTS = ("", "log", "scale", "status")
_HANDLERS = ("readinessProbe", "livenessProbe", "startupProbe")


@dataclass(frozen=True)
class LiveFence:
    """Says why a request or an object is forbidden in a live trial, or None if it is allowed."""

    namespaces: Collection[str]
    usual: Object = field(default_factory=dict)
    """The spec of a plain pod once this cluster's admission has added what it adds to all."""
    domain: str = "cluster.local"
    powerful_roles: Collection[str] = (ROLE_NAME,)
    storage_classes: Collection[str] | None = None
    """None is any."""

    def against_request(self, request: KubernetesRequest) -> str | None:
        reads = request.verb in READ_VERBS
        place = request.name if request.kind == "Namespace" and request.verb == "get" else request.namespace
        if place and place not in self.namespaces:
            return f"the namespace {place} is forbidden: it belongs to another tenant"
        if reads or request.group in _QUESTIONS:
            return None
        if request.namespace is None:
            return "changes outside the tenant's namespaces, or to a namespace itself, are forbidden"
        if request.kind in ("Role", "RoleBinding") and request.name == ROLE_NAME:
            return "changing the tenant's own access is forbidden"
        if (request.verb, request.kind, request.name) == ("delete", "ServiceAccount", "default"):
            return "deleting the default service account is forbidden"
        return None

    def against_object(self, item: Object, is_new: bool) -> str | None:
        objections = (*self._service(item), *self._identity(item), *self._claims(item), *self._pods(item, is_new))
        return f"forbidden on this cluster: {'; '.join(dict.fromkeys(objections))}" if objections else None

    def _service(self, item: Object) -> Iterator[str]:
        spec = (item.get("spec") or {}) if item.get("kind") == "Service" else {}
        if spec.get("type") in ("NodePort", "LoadBalancer") or spec.get("externalIPs"):
            yield "a Service may not have node ports, a load balancer or externalIPs"
        if spec.get("type") == "ExternalName" and not _is_under(spec.get("externalName"), f"svc.{self.domain}"):
            yield f"an externalName must end in .svc.{self.domain}"

    def _identity(self, item: Object) -> Iterator[str]:
        match item.get("kind"):
            case "Role" if is_powerful(item):
                yield "a Role may grant only reading, and not of Secrets"
            case "RoleBinding":
                role = item.get("roleRef") or {}
                if role.get("kind") != "Role" or role.get("name") in self.powerful_roles:
                    yield "a RoleBinding may name only a Role that grants nothing but reading"
            case "Secret" if item.get("type") == TOKEN_SECRET:
                yield "a Secret may not hold a service account's token"
            case "ServiceAccount" if dig(item, "metadata", "name") == "default":
                if item.get("automountServiceAccountToken") is not False:
                    yield "the default service account must keep automountServiceAccountToken: false"

    def _claims(self, item: Object) -> Iterator[str]:
        for claim in claims_of(item):
            spec = claim.get("spec") or {}
            if dig(claim, "status", "phase") == "Bound" and item.get("kind") == "PersistentVolumeClaim":
                continue
            if spec.get("volumeName") or spec.get("selector"):
                yield "a claim may not pick an existing volume"
            named = storage_class_of(claim)
            if named == "" or (named and self.storage_classes is not None and named not in self.storage_classes):
                yield "a claim must use the default storage class"

    def _pods(self, item: Object, is_new: bool) -> Iterator[str]:
        if (spec := pod_spec(item)) is None:
            return
        privileged = any(dig(container, "securityContext", "privileged") for container in containers(spec))
        if privileged or any(spec.get(key) for key in ("hostNetwork", "hostPID", "hostIPC")):
            yield "pods may not share the node's network, processes or devices"
        for kind in sorted(_volume_kinds(spec) - _VOLUMES - _volume_kinds(self.usual)):
            yield "pods may not mount the node's files" if kind == "hostPath" else f"pods may not use {kind} volumes"
        if any(dig(h, way, "host") for c in containers(spec) for h in _handlers(c) for way in ("httpGet", "tcpSocket")):
            yield "probes and hooks may not name another host"
        yield from self._placement(spec, scheduled=item.get("kind") == "Pod" and not is_new)

    def _placement(self, spec: Object, scheduled: bool) -> Iterator[str]:
        for key in ("priorityClassName", "runtimeClassName", *(() if scheduled else ("nodeName",))):
            if spec.get(key) and (key == "nodeName" or spec[key] != self.usual.get(key)):
                yield f"pods may not set {key}"
        tolerated = {toleration.get("key") for toleration in mappings(self.usual.get("tolerations"))}
        keys = {toleration.get("key") for toleration in mappings(spec.get("tolerations"))} - tolerated
        if any(not str(key).startswith("node.kubernetes.io/") for key in keys):
            yield "pods may not tolerate the taints of reserved nodes"
        repelled = dig(spec, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
        if any("namespaces" in term or "namespaceSelector" in term for term in mappings(repelled)):
            yield "pods may not repel those of other namespaces"


def is_powerful(role: Object) -> bool:
    """Reading `pods/exec` or a proxy is more than reading."""
    return any(
        not set(rule.get("verbs") or ()) <= READ_VERBS
        or any(
            name.partition("/")[0] in ("*", "secrets") or name.partition("/")[2] not in _HARMLESS_PARTS
            for name in rule.get("resources") or ()
        )
        for rule in mappings(role.get("rules"))
    )


def claims_of(item: Object) -> list[Object]:
    if item.get("kind") == "PersistentVolumeClaim":
        return [item]
    ephemeral = [dig(volume, "ephemeral", "volumeClaimTemplate") for volume in mappings(dig(pod_spec(item), "volumes"))]
    return mappings([*mappings(dig(item, "spec", "volumeClaimTemplates")), *ephemeral])


def storage_class_of(claim: Object) -> str | None:
    older = dig(claim, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class")  # It still wins.
    return dig(claim, "spec", "storageClassName") if older is None else older  # type: ignore[no-any-return]


def _is_under(name: object, domain: str) -> bool:
    return str(name).rstrip(".").endswith(f".{domain}")


def _volume_kinds(spec: Object) -> set[str]:
    return {key for volume in mappings(spec.get("volumes")) for key in volume}


def _handlers(container: Object) -> list[Object]:
    hooks = [dig(container, "lifecycle", key) for key in ("postStart", "preStop")]
    return mappings([*hooks, *(container.get(key) for key in _HANDLERS)])
