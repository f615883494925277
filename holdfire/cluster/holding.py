"""Waits until probes are true and stay true."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

from holdfire.cluster.kube import RefusedError
from holdfire.cluster.probing import all_ok, run_round
from holdfire.cluster.tenant import Tenant
from holdfire.evidence.cluster import HoldResult
from holdfire.evidence.manifests import Object, dig, ref_of
from holdfire.scenarios.probes import Probe

_RETRIED_AT = "deployment.kubernetes.io/retried-at"
_CONTROLLERS = ("ReplicaSet", "StatefulSet", "DaemonSet", "Job")
_BEING_SET_UP = {"ContainerCreating", "PodInitializing"}
_LOOK_SECONDS = 2
_LONGEST_MOUNT_SECONDS = 130
"""Kubelet waits up to 122 s between tries at a volume, and nothing makes it try sooner."""
_ROUND_INTERVAL_SECONDS = 0.5
_FEWEST_ROUNDS_IN_A_WINDOW = 3
_MOST_PATIENCE_FACTOR = 10
_ROUTINE_REPEATS = 3
_FORGIVEN_BREAKS = 2
_STALL_SECONDS, _FORGIVEN_STALLS = 5, 3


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


class Patience:
    """Runs out only while the pods show nothing new, so that a busy machine makes a trial slower, not different."""

    def __init__(self, tenant: Tenant, quiet_seconds: float) -> None:
        self._tenant = tenant
        self._quiet_seconds = quiet_seconds
        self._seen: set[tuple[object, ...]] = set()
        self._started = self._last_news = self._last_look = time.monotonic()
        self._stalls = 0

    def renew(self) -> None:
        self._last_news = time.monotonic()

    def start_again(self) -> None:
        self._started = self._last_news = time.monotonic()

    def exhausted(self) -> bool:
        now = time.monotonic()
        if self._quiet_seconds and now - self._last_look >= min(1, self._quiet_seconds / 2):
            pods, now = self._tenant.everywhere("Pod"), time.monotonic()
            self._leave_out_stall(now)
            states = {_state(pod) for pod in pods}
            if states - self._seen or any(map(_is_ending, pods)) or pods_under_way(pods, self._tenant):
                self._last_news = now
            self._seen |= states
            self._last_look = now
        quiet, total = now - self._last_news, now - self._started
        return quiet >= self._quiet_seconds or total >= self._quiet_seconds * _MOST_PATIENCE_FACTOR

    def _leave_out_stall(self, now: float) -> None:
        """A cluster that could not answer could not have got on with a repair either."""
        if (unseen := now - self._last_look) > _STALL_SECONDS and self._stalls < _FORGIVEN_STALLS:
            self._stalls += 1
            self._started, self._last_news = min(self._started + unseen, now), min(self._last_news + unseen, now)


def pods_under_way(pods: list[Object], tenant: Tenant, excused: str | None = None) -> set[str]:
    """The uids of those that are on their way up or down, with no warning yet but for the `excused` reason."""
    under_way = {pod["metadata"]["uid"] for pod in pods if _is_under_way(pod)}
    events = tenant.everywhere("Event") if under_way else []
    warnings = (event for event in events if event.get("type") == "Warning" and not _is_routine(event))
    return under_way - {dig(it, "involvedObject", "uid") for it in warnings if it.get("reason", "") != excused}


def hold(
    probes: Sequence[Probe],
    tenant: Tenant,
    window_seconds: float,
    quiet_seconds: float,
    backoffs: Backoffs | None = None,
) -> HoldResult:
    """A window that breaks starts again from nothing, for as long as patience lasts."""
    patience = Patience(tenant, quiet_seconds and max(quiet_seconds, tenant.least_patience))
    since, rounds, broken = None, 0, 0
    false: Sequence[Probe] = ()
    while True:
        # While one probe stays false, the others need not be asked. The result comes from a whole round.
        is_still_false = not all_ok(run_round(false, tenant))
        if is_still_false and not _is_out_of(patience, backoffs):
            tenant.stop.pause(_ROUND_INTERVAL_SECONDS)
            continue
        began = time.monotonic()
        results = run_round(probes, tenant)
        false = () if all_ok(results) or len(results) == 1 else [probes[len(results) - 1]]
        if all_ok(results):
            since, rounds = since or began, rounds + 1
            if not window_seconds or (began - since >= window_seconds and rounds >= _FEWEST_ROUNDS_IN_A_WINDOW):
                return HoldResult(held=True, window_seconds=window_seconds, rounds=rounds, probes=results)
        else:
            if since and broken < _FORGIVEN_BREAKS:
                patience.renew()  # One lost packet must not decide a trial. The whole window is still owed.
            since, rounds, broken = None, 0, broken + bool(since)
            if _is_out_of(patience, backoffs):
                tenant.node.check_alive()
                note = "it worked for a moment, but did not last" if broken else ""
                return HoldResult(held=False, window_seconds=window_seconds, rounds=0, probes=results, note=note)
        # Probing costs the node time that it needs for starting pods.
        tenant.stop.pause(_ROUND_INTERVAL_SECONDS)


def _is_out_of(patience: Patience, backoffs: Backoffs | None) -> bool:
    if backoffs and backoffs.retry_is_owed():
        patience.start_again()
    return patience.exhausted()


def _state(pod: Object) -> tuple[object, ...]:
    statuses = [*(dig(pod, "status", "initContainerStatuses") or ()), *(dig(pod, "status", "containerStatuses") or ())]
    containers = tuple((status["ready"], *status.get("state", {})) for status in statuses)
    return pod["metadata"]["uid"], dig(pod, "status", "phase"), "deletionTimestamp" in pod["metadata"], containers


def _is_ending(pod: Object) -> bool:
    """Whatever was wrong with it before, kubelet will end it, and its replacement may be waiting for that."""
    metadata = pod["metadata"]
    return "deletionTimestamp" in metadata and not metadata.get("finalizers")


def _is_under_way(pod: Object) -> bool:
    status = pod.get("status", {})
    if not dig(pod, "spec", "nodeName") or status.get("phase") in ("Succeeded", "Failed"):
        return False
    if "deletionTimestamp" in pod["metadata"] or "startTime" not in status:
        return True
    unfinished = [s for s in status.get("initContainerStatuses", ()) if not s["ready"]]
    if unfinished:
        return bool(dig(unfinished[0], "state", "waiting", "reason") == "PodInitializing")
    return any(
        "running" in s["state"] or dig(s, "state", "waiting", "reason") in ("ContainerCreating", "PodInitializing")
        for s in status.get("containerStatuses", ())
        if not s["ready"] and not s["restartCount"]
    )


def _is_routine(event: Object) -> bool:
    """A healthy pod's first probes often fail, and its first try at scheduling may come before its volume."""
    return event.get("reason") == "FailedScheduling" or (event.get("count") or 1) < _ROUTINE_REPEATS
