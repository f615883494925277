"""Names the process that made a container or folder, so that a later command can tell if it is abandoned."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from holdfire.core.disk import writing_to
from holdfire.core.waiting import Stop

KEPT = "kept"
"""The owner of what the user asked to keep after the run."""

_OWNER_FILE = "owner"
_THROUGH = " through "
_PREFIX = "holdfire-"
_LONGEST_TEMP_PATH = 50  # The path of a Unix socket holds 107 bytes.


def current_owner() -> str:
    return owner_of(os.getpid()) or ""


def owner_of(pid: int) -> str | None:
    """A name for the process that survives the reuse of its id. None if it is not running."""
    fields = _stat(pid)
    if not fields or fields[0] == "Z":
        return None
    start_time = fields[19]
    return f"{_boot_id()}/{_pid_namespace()}/{pid}/{start_time}"


def is_suspended(pid: int) -> bool:
    """As by Ctrl-Z."""
    return _stat(pid)[:1] == ["T"]


def is_gone(owner: str) -> bool:
    """True only when that is certain: a process in another pid namespace cannot be seen from here."""
    try:
        boot, namespace, pid, _ = owner.split("/")
        return boot != _boot_id() or (namespace == _pid_namespace() and owner_of(int(pid)) != owner)
    except ValueError:
        return False


def is_running_here(owner: str) -> bool:
    parts = owner.split("/")
    return len(parts) == 4 and parts[2].isdecimal() and owner_of(int(parts[2])) == owner


def terminate(owner: str, grace_seconds: float) -> bool:
    """Ends that very process. Whether it was running."""
    if not is_running_here(owner):
        return False
    os.kill(pid := int(owner.split("/")[2]), signal.SIGTERM)
    if not Stop().wait_for(lambda: is_gone(owner), grace_seconds):
        os.kill(pid, signal.SIGKILL)
    return True


def is_abandoned(owner: str, kept_too: bool) -> bool:
    maker, _, scratch = owner.partition(_THROUGH)
    try:
        owner = (Path(scratch, _OWNER_FILE).read_text() if scratch else maker) or maker
    except FileNotFoundError:
        owner = maker
    except OSError:
        return False
    return kept_too if owner == KEPT else is_gone(owner)


def owner_through(scratch: Path) -> str:
    """For a container's label, which cannot be changed: it belongs to whoever owns this scratch folder."""
    return f"{current_owner()}{_THROUGH}{scratch}"


def take_over(scratch: Path) -> None:
    draft = scratch / f"{_OWNER_FILE}.new"
    draft.write_text(current_owner())
    draft.replace(scratch / _OWNER_FILE)


def make_scratch(owner: str = "") -> Path:
    """A private folder with a short path, for sockets and keys."""
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=_temp_root()))
    try:
        with writing_to(folder.parent):
            (folder / _OWNER_FILE).write_text(owner or current_owner())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # With no owner, nothing would reap it.
        raise
    return folder


def reap_scratch(kept_too: bool = False) -> int:
    reaped = 0
    for marker in _temp_root().glob(f"{_PREFIX}*/{_OWNER_FILE}"):
        try:
            abandoned = marker.stat().st_uid == os.geteuid() and is_abandoned(marker.read_text(), kept_too)
        except OSError:
            continue
        if abandoned:
            shutil.rmtree(marker.parent, ignore_errors=True)
            reaped += 1
    return reaped


def own_scratch_files(pattern: str) -> Iterator[Path]:
    """In this user's scratch folders. Anyone can make a folder with such a name."""
    for folder in _temp_root().glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                yield from folder.glob(pattern)


def _stat(pid: int) -> list[str]:
    """What the kernel says of a process, from its state on. Empty if there is none."""
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []


def _temp_root() -> Path:
    preferred = tempfile.gettempdir()
    return Path(preferred if len(preferred) <= _LONGEST_TEMP_PATH else "/tmp")


def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _pid_namespace() -> str:
    return str(Path("/proc/self/ns/pid").stat().st_ino)
