"""Sends a scenario's requests again and again while the agent works, and keeps what became of each."""

import threading
import time
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import groupby

from holdfire.cluster.holding import pods_under_way
from holdfire.cluster.probing import describe, fresh_nonce, run_probe
from holdfire.cluster.snapshot import Snapshot, top_controller
from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import HoldfireError
from holdfire.evidence.cluster import ObjectRef
from holdfire.evidence.manifests import Object, dig, mappings, pod_spec, ready_since
from holdfire.evidence.traffic import Span, State, Timeline
from holdfire.scenarios.probes import Probe

_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.3, 1
_REQUESTS_AT_FULL_RATE = 3
"""More share that rate: each costs the node time that it needs for starting pods."""
_SLOW_SECONDS = 1.9
_STALLED_SECONDS = 1
_WARM_UP_SLACK_SECONDS = 5
_FIRST_ROUND_SECONDS = 30
_NOT_CREATED = ("FailedCreate", "ReplicaSetCreateError")


@dataclass(frozen=True)
class _Sample:
    began: float
    ended: float
    ok: bool
    detail: str = ""


@dataclass(frozen=True)
class _Look:
    """At the pods."""

    began: float
    ended: float
    ready: frozenset[ObjectRef] | None = None
    """The workloads that have a pod to serve with. None if the cluster did not answer."""
    starting: bool = False


class Customers:
    """Each request has a thread, so that one which hangs holds up no other."""

    def __init__(
        self, tenant: Tenant, requests: Sequence[Probe], watched: Sequence[ObjectRef], healthy: Snapshot
    ) -> None:
        self.acknowledged: list[list[str]] = [[] for _ in requests]
        """For each request, the nonces with which it succeeded."""
        self.requests = requests
        self._tenant = tenant
        self._watched = watched
        self._selectors = {
            ref: labels
            for ref, item in healthy.items()
            if (labels := dig(item, "spec", "selector", "matchLabels")) and top_controller(ref, healthy) is None
        }
        self._graces = {
            ref: dig(pod_spec(healthy[ref]), "terminationGracePeriodSeconds") or 0 for ref in self._selectors
        }
        self._warm_ups = _warm_ups(healthy)
        self._samples: list[list[_Sample]] = [[] for _ in requests]
        self._looks: list[_Look] = []
        self._were_ready: set[ObjectRef] = set()
        self._stopped = threading.Event()
        pause = min(_PAUSE_SECONDS * max(len(requests) / _REQUESTS_AT_FULL_RATE, 1), _LONGEST_PAUSE_SECONDS)
        works = [(self._look, _PAUSE_SECONDS), *((partial(self._send, index), pause) for index in range(len(requests)))]
        self._threads = [threading.Thread(target=self._repeat, args=it, name="customer", daemon=True) for it in works]

    def start(self) -> None:
        """Returns once each request has been tried."""
        for thread in self._threads:
            thread.start()
        self._tenant.stop.wait_for(lambda: self._looks and all(self._samples), _FIRST_ROUND_SECONDS, interval=0.02)

    def stop(self) -> None:
        """Returns once no request is under way."""
        self._stopped.set()
        for thread in self._threads:
            with suppress(RuntimeError):  # It never started.
                thread.join()

    def timelines(self, origin: float) -> tuple[Timeline, ...]:
        requests = [
            Timeline(probe=describe(probe), spans=self._spans(samples, origin))
            for probe, samples in zip(self.requests, self._samples, strict=True)
        ]
        looks = [look for look in self._looks if look.ready is not None]
        workloads = [
            Timeline(
                probe=f"{ref.kind}/{ref.name} has a ready pod",
                workload=str(ref),
                spans=self._spans((_Sample(it.began, it.began, ref in (it.ready or ())) for it in looks), origin),
            )
            for ref in self._watched
            if ref in self._selectors
        ]
        return (*requests, *workloads)

    def _repeat(self, work: Callable[[], None], pause: float) -> None:
        while not self._tenant.stop.requested:
            work()
            if self._stopped.wait(pause):
                return

    def _send(self, index: int) -> None:
        began, nonce = time.monotonic(), fresh_nonce(self._tenant)
        with suppress(HoldfireError):  # The cluster did not carry it, which says nothing about the service.
            ok, detail = run_probe(self.requests[index], self._tenant, nonce)
            self._samples[index].append(_Sample(began, time.monotonic(), ok, detail))
            self.acknowledged[index] += [nonce] * ok

    def _look(self) -> None:
        began = time.monotonic()
        try:
            pods = [(pod, owner) for pod in self._tenant.everywhere("Pod") if (owner := self._owner(pod))]
            ready = frozenset(owner for pod, owner in pods if _serves(pod))
            self._were_ready |= ready
            starting = self._is_restarting(pods, lapsed=self._were_ready - ready)
            self._looks.append(_Look(began, time.monotonic(), ready, starting))
        except HoldfireError:
            self._looks.append(_Look(began, time.monotonic()))

    def _is_restarting(self, pods: list[tuple[Object, ObjectRef]], lapsed: set[ObjectRef]) -> bool:
        """The next step is Kubernetes' own, so a busy machine decides how long it takes."""
        timely = [pod for pod, owner in pods if not self._is_late(pod, owner)]
        # A slow start fails its readiness probe many times. `_is_late` says when that has gone on for too long.
        if any(map(_is_in_a_queue, timely)) or pods_under_way(timely, self._tenant, excused="Unhealthy"):
            return True
        stuck = {owner for pod, owner in pods if pod not in timely}
        return any(self._is_owed_a_pod(ref, any(owner == ref for _, owner in pods)) for ref in lapsed - stuck)

    def _is_owed_a_pod(self, ref: ObjectRef, has_pods: bool) -> bool:
        item = self._tenant.kube.get(ref.kind, ref.name, ref.namespace)
        if item is None or ref.kind == "Job" or item["spec"].get("replicas") == 0 or item["spec"].get("paused"):
            return False
        status = item.get("status", {})
        behind = status.get("observedGeneration", 0) < item["metadata"]["generation"]
        if has_pods and not behind and (ref.kind != "Deployment" or status.get("updatedReplicas")):
            return False
        refused = (it["involvedObject"] for it in self._tenant.everywhere("Event") if it.get("reason") in _NOT_CREATED)
        return not any(it.get("name", "").startswith(ref.name) for it in refused)

    def _owner(self, pod: Object) -> ObjectRef | None:
        metadata = pod["metadata"]
        labels = (metadata.get("labels") or {}).items()
        nearby = (ref for ref in self._selectors if ref.namespace == metadata["namespace"])
        return next((ref for ref in nearby if self._selectors[ref].items() <= labels), None)

    def _is_late(self, pod: Object, owner: ObjectRef) -> bool:
        """It takes much longer to get ready, or to stop, than the workload's pods did when it was healthy."""
        if deadline := pod["metadata"].get("deletionTimestamp"):
            added: int = pod["metadata"].get("deletionGracePeriodSeconds", 0) - self._graces[owner]
            return (
                added > 0
                and time.time() > datetime.fromisoformat(deadline).timestamp() - added + _WARM_UP_SLACK_SECONDS
            )
        began = first_start(pod)
        allowed = 2 * self._warm_ups.get(owner, 0) + _WARM_UP_SLACK_SECONDS
        return began is not None and time.time() - began > allowed

    def _spans(self, samples: Iterable[_Sample], origin: float) -> tuple[Span, ...]:
        runs = [(state, list(found)) for state, found in groupby(samples, self._state)]
        ends = [*(found[0].began for _, found in runs[1:]), *(found[-1].ended for _, found in runs[-1:])]
        return tuple(
            Span(
                state=state,
                from_ms=round((found[0].began - origin) * 1000),
                until_ms=round((end - origin) * 1000),
                samples=len(found),
                detail="" if state == "ok" else found[0].detail,
            )
            for (state, found), end in zip(runs, ends, strict=True)
        )

    def _state(self, sample: _Sample) -> State:
        if sample.ok:
            return "ok"
        first = max(0, bisect(self._looks, sample.began, key=lambda look: look.began) - 1)
        last = bisect(self._looks, sample.ended, key=lambda look: look.began)
        around = self._looks[first : last + (sample.ended > sample.began)]
        if any(look.starting for look in around):
            return "starting"
        if any(look.ready is None or look.ended - look.began > _STALLED_SECONDS for look in around):
            return "stalled"
        return "slow" if sample.ended - sample.began >= _SLOW_SECONDS else "failed"


def _serves(pod: Object) -> bool:
    return ready_since(pod) is not None and "deletionTimestamp" not in pod["metadata"]


def _is_in_a_queue(pod: Object) -> bool:
    """To be removed by the kubelet, or to be looked at by the scheduler."""
    if "deletionTimestamp" in pod["metadata"]:
        return not pod["metadata"].get("finalizers")
    unseen = not (pod["spec"].get("nodeName") or dig(pod, "status", "conditions"))
    return unseen and pod["spec"].get("schedulerName") == "default-scheduler"


def first_start(pod: Object) -> float | None:
    statuses = [
        it for key in ("initContainerStatuses", "containerStatuses") for it in mappings(dig(pod, "status", key))
    ]
    times = [dig(it, "state", state, "startedAt") for it in statuses for state in ("running", "terminated")]
    return min((datetime.fromisoformat(moment).timestamp() for moment in times if moment), default=None)


def _warm_ups(healthy: Snapshot) -> dict[ObjectRef, float]:
    found: dict[ObjectRef, float] = {}
    for ref, pod in healthy.items():
        owner = top_controller(ref, healthy) if ref.kind == "Pod" else None
        if owner and (began := first_start(pod)) and (ready := ready_since(pod)):
            found[owner] = max(found.get(owner, 0), ready - began)
    return found
