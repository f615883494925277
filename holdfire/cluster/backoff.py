"""Kubernetes retries a failure ever more slowly. A repair that came late must not fail for that."""

import math
import time
from contextlib import suppress

from holdfire.cluster.kube import RefusedError
from holdfire.cluster.tenant import Tenant
from holdfire.evidence.manifests import Object, dig, ref_of

_RETRIED_AT = "deployment.kubernetes.io/retried-at"
_CONTROLLERS = ("ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_BEING_SET_UP = {"ContainerCreating", "PodInitializing"}
_LOOK_SECONDS = 2
_LONGEST_MOUNT_SECONDS = 130
"""Kubelet waits up to 122 s between tries at a volume, and nothing makes it try sooner."""


class Backoffs:
    """Nudges Kubernetes to retry what failed before a repair, and knows when a retry is still to come."""

    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self._started, self._last_look = time.monotonic(), -math.inf
        self._first_failed_mounts: dict[str, int] | None = None

    def retry_is_owed(self) -> bool:
        """Hurries what can be hurried. True if a pod's volume has not been tried again since this was first asked."""
        now = time.monotonic()
        if now - self._last_look < _LOOK_SECONDS:
            return False
        self._last_look = now
        pods, events = self._tenant.everywhere("Pod"), self._tenant.everywhere("Event")
        unconfigured = [pod for pod in pods if "CreateContainerConfigError" in _waiting_for(pod)]
        for item in (*unconfigured, *self._refused_controllers(events)):
            self._hurry(item)
        failed = _failed_mounts(pods, events)
        if self._first_failed_mounts is None:
            self._first_failed_mounts = failed
        untried = failed.items() & self._first_failed_mounts.items()
        return bool(untried) and now - self._started < _LONGEST_MOUNT_SECONDS

    def _refused_controllers(self, events: list[Object]) -> list[Object]:
        """Found among the trial's own objects: an agent can write an event that names any other."""
        about = [event["involvedObject"] for event in events if event.get("reason") == "FailedCreate"]
        kinds, uids = {it.get("kind") for it in about}, {it.get("uid") for it in about}
        found = (item for kind in _CONTROLLERS if kind in kinds for item in self._tenant.everywhere(kind))
        return [item for item in found if item["metadata"]["uid"] in uids]

    def _hurry(self, item: Object) -> None:
        """Any change makes its controller, or kubelet, try again at once."""
        ref, nudge = ref_of(item), {"metadata": {"annotations": {_RETRIED_AT: str(time.time())}}}
        with suppress(RefusedError):
            self._tenant.kube.patch(ref.kind, ref.name, ref.namespace, nudge, manager="kube-controller-manager")


def _waiting_for(pod: Object) -> set[str]:
    statuses = [*(dig(pod, "status", "initContainerStatuses") or ()), *(dig(pod, "status", "containerStatuses") or ())]
    return {dig(status, "state", "waiting", "reason") for status in statuses}


def _failed_mounts(pods: list[Object], events: list[Object]) -> dict[str, int]:
    """How often each pod that is still being set up has failed to mount a volume."""
    unstarted = {pod["metadata"]["uid"] for pod in pods if _waiting_for(pod) <= _BEING_SET_UP}
    counts: dict[str, int] = {}
    for event in events:
        if event.get("reason") == "FailedMount" and (uid := dig(event, "involvedObject", "uid")) in unstarted:
            counts[uid] = counts.get(uid, 0) + (event.get("count") or 1)
    return counts
