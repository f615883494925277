"""Says why a workload's pods do not run, in the cluster's words, and what to do about it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from holdfire.cluster.snapshot import top_controller
from holdfire.cluster.tenant import LIMITS_NAME, Tenant
from holdfire.core.errors import HoldfireError
from holdfire.core.text import one_line
from holdfire.evidence.cluster import ObjectRef
from holdfire.evidence.manifests import Object, dig, mappings, ready_since, ref_of

_QUOTED_CHARACTERS = 280
_OWNERS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")
_REMEDIES = {
    f"quota: {LIMITS_NAME}": "Request less, or set `cluster: own`, which has no quota",
    "quota|LimitRange|usage per": "Fit it to the workload's own ResourceQuota or LimitRange, or leave that out",
    "platform-pods": "Holdfire's node allows that to no pod: take it out of the manifest",
    "serviceaccount .* not found|PriorityClass|RuntimeClass": "Add that to the workload, or leave it out of the pod",
    "ErrImage|ImagePull|InvalidImageName": "Pull or build the image, and list it under `images`",
    "Insufficient": "Request less: the node has only this machine's cores and memory",
    "storageclass": "Leave `storageClassName` out, for the default class",
    "affinity|selector|topology|taint": "There is one node: leave out what chooses among nodes",
    "not found|couldn't find key|non-existent": "Add that to the workload",
    "OOMKilled": "Raise its memory limit. On a shared cluster, a container with none gets 256Mi",
    "probe failed": "Check the probe's port and path, and what the app waits for",
}
_OTHERWISE = "`holdfire run --keep` leaves the cluster up, to look into"


def why_not_running(tenant: Tenant) -> dict[str, str]:
    """By `Kind/name` of each workload that lacks a pod or has one that is not ready."""
    found: dict[str, str] = {}
    with suppress(HoldfireError):  # This only explains another error, which it must not hide.
        for name, words in _troubles(tenant):
            remedy = next((it for sign, it in _REMEDIES.items() if re.search(sign, words)), _OTHERWISE)
            found.setdefault(name, f"{one_line(words, _QUOTED_CHARACTERS).rstrip('.')}. {remedy}")
    return found


def may_be_slowness(reason: str) -> bool:
    """Whether one of those reasons could pass by itself, given time."""
    return "probe failed" in reason or gave_up_waiting(reason)


def gave_up_waiting(said: str) -> bool:
    """In the words of kubectl, Helm and the kubelet."""
    return bool(re.search("timed out waiting for|deadline exceeded|exceeded its progress deadline", said))


def _troubles(tenant: Tenant) -> Iterator[tuple[str, str]]:
    objects = {ref_of(it): it for kind in (*_OWNERS, "Pod", "PersistentVolumeClaim") for it in tenant.everywhere(kind)}
    events = sorted(tenant.everywhere("Event"), key=lambda event: event.get("lastTimestamp") or "")
    warnings = {dig(it, "involvedObject", "uid"): it for it in events if it.get("type") == "Warning"}
    for ref, item in objects.items():
        warning, top = warnings.get(item["metadata"]["uid"], {}), top_controller(ref, objects) or ref
        words = None
        if ref.kind == "Pod" and _should_run(item):
            words = _of_claims(item, objects) or _of_containers(item, tenant) or warning.get("message")
        elif ref.kind in _OWNERS and warning.get("reason") == "FailedCreate" and _lacks_pods(item):
            words = warning["message"].removeprefix("(combined from similar events): ")
        if words:
            yield f"{top.kind}/{top.name}", words


def _should_run(pod: Object) -> bool:
    is_over = dig(pod, "status", "phase") == "Succeeded" or dig(pod, "metadata", "deletionTimestamp")
    return not is_over and ready_since(pod) is None


def _lacks_pods(owner: Object) -> bool:
    status = owner.get("status") or {}
    present = sum(status.get(key, 0) for key in ("replicas", "currentNumberScheduled", "active", "succeeded"))
    return bool(present < owner["spec"].get("replicas", 1))


def _of_claims(pod: Object, objects: dict[ObjectRef, Object]) -> str | None:
    for volume in mappings(pod["spec"].get("volumes")):
        name = dig(volume, "persistentVolumeClaim", "claimName") or ""
        claim = objects.get(ObjectRef(kind="PersistentVolumeClaim", name=name, namespace=pod["metadata"]["namespace"]))
        if claim and dig(claim, "status", "phase") == "Pending":
            return f"its claim {name} is Pending, with the storageclass {dig(claim, 'spec', 'storageClassName')!r}"
    return None


def _of_containers(pod: Object, tenant: Tenant) -> str | None:
    lists = (dig(pod, "status", key) for key in ("initContainerStatuses", "containerStatuses"))
    for status in (it for statuses in lists for it in mappings(statuses) if not it["ready"]):
        waiting = dig(status, "state", "waiting") or {}
        if ended := dig(status, "state", "terminated") or dig(status, "lastState", "terminated"):
            said = ended.get("message") or _last_words(pod, status["name"], tenant)
            return f"container {status['name']} ended with {ended.get('reason')}, code {ended['exitCode']}: {said}"
        if waiting and waiting.get("reason") not in _ON_ITS_WAY:
            image = f" for {status['image']}" * ("Image" in waiting.get("reason", ""))
            return f"{waiting.get('reason')}{image}: {waiting.get('message', '')}"
    return None


def _last_words(pod: Object, container: str, tenant: Tenant) -> str:
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/log"
    for previous in ("false", "true"):  # It may have been started again a moment ago.
        with suppress(HoldfireError):
            log = tenant.kube.send("GET", path, query={"container": container, "tailLines": "3", "previous": previous})
            if log.strip() and not log.startswith(b"unable to retrieve"):
                return log.decode(errors="replace")
    return "it printed nothing"
