"""The namespaces of one run on a live cluster, and the reaping of those that a dead run left.

A run has a base namespace, which owns the others. Nothing is ever deleted by its name alone.
"""

import secrets
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from holdfire.cluster.kube import Kube, RefusedError
from holdfire.cluster.tenant import BATCH_LABEL
from holdfire.core.errors import HoldfireError, InfrastructureError
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object, dig

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"
BASE_LABEL = "platform.internal/base"
"""On a trial's namespace: the UID of its run's base. An agent can read it, so it does not name Holdfire."""
SILENCE_SECONDS = 900
"""After which a run on another machine is taken for dead."""

_LEVEL = {POD_SECURITY_LABEL: "baseline"}
_MARK = {"app.kubernetes.io/managed-by": "holdfire", "platform.internal/role": "base"}
_HEARTBEAT = "platform.internal/heartbeat"
_KEPT = "platform.internal/kept"
_BEAT_SECONDS = 30
_TERMINATING_SECONDS = 90


def base_name() -> str:
    return f"platform-{secrets.token_hex(5)}"


class RunNamespaces:
    """Makes a run's namespaces, keeps a heartbeat on its base one, and deletes them at the end."""

    def __init__(self, kube: Kube, name: str, run_id: str, cache: Path) -> None:
        self._kube = kube
        self._labels = {BATCH_LABEL: run_id, **_LEVEL}
        self.base = name
        # Taken first, so that there is no moment at which the base looks abandoned from this machine.
        self._alive = FileLock(_lock_file(cache, name), thread_local=False)
        self._alive.acquire()
        _note_file(cache, name).touch()
        self._cache = cache
        self._base = kube.create({"kind": "Namespace", "metadata": {"name": name, "labels": self._labels | _MARK}})
        self.uid: str = self._base["metadata"]["uid"]
        self._ended = threading.Event()
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def make(self, name: str, labels: dict[str, str], stop: Stop) -> Object:
        """Never adopts one that is there. The same seed gives the same names, so an earlier run's may be leaving."""

        def is_free() -> bool:
            found = self._kube.get("Namespace", name)
            if found and not dig(found, "metadata", "deletionTimestamp"):
                raise InfrastructureError(f"the cluster already has a namespace {name}")
            return found is None

        if not stop.wait_for(is_free, _TERMINATING_SECONDS, interval=1):
            raise InfrastructureError(f"the namespace {name} is still being deleted")
        owner = {"apiVersion": "v1", "kind": "Namespace", "name": self.base, "uid": self.uid}
        metadata = {"name": name, "labels": self._labels | labels | {BASE_LABEL: self.uid}, "ownerReferences": [owner]}
        return self._kube.create({"kind": "Namespace", "metadata": metadata})

    def check_alive(self) -> None:
        found = self._kube.get("Namespace", self.base)
        if dig(found, "metadata", "uid") != self.uid or dig(found, "metadata", "deletionTimestamp"):
            raise InfrastructureError(f"the run's namespace {self.base} was deleted")

    def close(self, keep: bool) -> None:
        """If the cluster does not answer, the next run reaps what is left."""
        self._ended.set()
        with suppress(HoldfireError):
            if keep:
                self._annotate(_KEPT, "true")
            else:
                _remove_run(self._kube, self._base)
            _forget(self._cache, self.base)
        self._alive.release()

    def _beat(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            with suppress(HoldfireError):
                self._annotate(_HEARTBEAT, str(time.time()))

    def _annotate(self, key: str, value: str) -> None:
        self._kube.patch("Namespace", self.base, None, {"metadata": {"annotations": {key: value}}})


def reap(kube: Kube, cache: Path, kept_too: bool = False) -> int:
    """How many namespaces it deleted."""
    bases = kube.find("Namespace", selector=",".join(f"{key}={value}" for key, value in _MARK.items()))
    reaped = 0
    for base in bases:
        if not dig(base, "metadata", "deletionTimestamp") and _is_abandoned(kube, base, cache, kept_too):
            reaped += _remove_run(kube, base)
            _forget(cache, base["metadata"]["name"])
    return reaped


def remove(kube: Kube, namespace: Object) -> None:
    name, uid = namespace["metadata"]["name"], namespace["metadata"]["uid"]
    try:
        kube.send("DELETE", f"/api/v1/namespaces/{name}", {"preconditions": {"uid": uid}})
    except RefusedError as refusal:
        if refusal.status not in (404, 409):
            raise


def _remove_run(kube: Kube, base: Object) -> int:
    uid = base["metadata"]["uid"]
    labelled = kube.find("Namespace", selector=f"{BASE_LABEL}={uid}")
    doomed = [*(found for found in labelled if not dig(found, "metadata", "deletionTimestamp")), base]
    for namespace in doomed:
        remove(kube, namespace)
    return len(doomed)


def _is_abandoned(kube: Kube, base: Object, cache: Path, kept_too: bool) -> bool:
    metadata = base["metadata"]
    if dig(metadata, "annotations", _KEPT):
        return kept_too
    if _note_file(cache, metadata["name"]).exists():  # It began on this machine, and holds the lock while it lives.
        try:
            with FileLock(_lock_file(cache, metadata["name"]), blocking=False):
                return True
        except Timeout:
            return False
    # Both times are the API server's, so the machines' clocks need not agree.
    now = kube.create({"kind": "Namespace", "metadata": {"name": base_name()}}, dry_run=True)["metadata"]
    return (datetime.fromisoformat(now["creationTimestamp"]) - last_heard(base)).total_seconds() > SILENCE_SECONDS


def last_heard(base: Object) -> datetime:
    metadata = base["metadata"]
    stamps = [metadata["creationTimestamp"], *(entry.get("time") for entry in metadata.get("managedFields", ()))]
    return max(datetime.fromisoformat(stamp) for stamp in stamps if stamp)


def _lock_file(cache: Path, base: str) -> Path:
    return cache / "live" / f"{base}.lock"


def _note_file(cache: Path, base: str) -> Path:
    """Named for the machine too, since a cache may be on a shared disk whose locks do not carry."""
    return cache / "live" / f"{base}.{socket.gethostname()}"


def _forget(cache: Path, base: str) -> None:
    for path in (_note_file(cache, base), _lock_file(cache, base)):
        path.unlink(missing_ok=True)
