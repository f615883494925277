"""Reads pods' files and processes from the embedded node, where no pod can see or sway it."""

import io
import re
import tarfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from holdfire.cluster.node import Node
from holdfire.core.errors import InfrastructureError
from holdfire.engine.connection import engine_errors

MOST_FILES = 200_000
_SECONDS = "60"
# find follows no link, and tar reads none, so a pod cannot point either at the node's own files.
_ROOT_OF = """
root_of() {
  case $1 in
    claim:*) echo "/var/lib/kubelet/volumes/${1#*:}" ;;
    *) echo "/proc/$(</run/containerd/io.containerd.runtime.v2.task/k8s.io/"$1"/init.pid)/root" ;;
  esac
}
"""
_LIST = rf"""{_ROOT_OF}
for place; do
  (
    root=$(root_of "$place") && cd "$root/" || exit
    printf '#%s\0' "$place"
    [[ $place == claim:* ]] || awk '$4 == "0A" {{ sub(/.*:/, "", $2); printf "%s ", $2 }}' "${{root%root}}"net/tcp*
    printf '\0'
    [[ $place == claim:* ]] || skip=( \( -path ./proc -o -path ./sys -o -path ./dev \) -prune -o )
    find . -mindepth 1 "${{skip[@]}}" -printf '%y %s %T@ %i %m:%U:%G %C@ /%P\0' | head -z -n {MOST_FILES}
  )
done
printf '#processes\0'
grep -Hom1 -E '[0-9a-f]{{64}}' /proc/[0-9]*/cgroup
cat /proc/[0-9]*/stat
printf '\0'
find /proc/[0-9]*/cwd /proc/[0-9]*/fd -maxdepth 1 -lname '/*' -perm -u+w -printf '%p %l\0'
"""
_READ = f"""{_ROOT_OF}
cd "$(root_of "$1")/" && shift && tar --no-recursion --hard-dereference --ignore-failed-read -cf - -- "$@"
"""
_IN_CONTAINER = re.compile(r"^/proc/(\d+)/cgroup:([0-9a-f]{64})$", re.MULTILINE)
_STAT = re.compile(r"^(\d+) \((.{0,20})\) (\S) \d+ -?\d+ (\d+) (?:\S+ ){15}(\d+) ", re.MULTILINE)
_LINK = re.compile(r"/proc/(\d+)/(cwd|fd)\S* (.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class File:
    """One entry of a listing."""

    type: str
    """As find prints it: f, d, l and so on."""
    size: int
    modified: float
    inode: int
    access: str
    handled: float = field(default=0, compare=False)
    """Its ctime, which moves with any write, chmod or rename, and which a pod cannot set back."""


@dataclass
class Process:
    """One process of a container."""

    id: tuple[int, int]
    """Its pid, and when it began: pids are used again."""
    name: str
    state: str
    session: int
    folder: str = "/"
    writing: list[str] = field(default_factory=list)
    """The files that it holds open for writing."""


@dataclass
class View:
    """A place is a container's id, or `claim:UID`. One that could not be listed is missing from `files`."""

    files: dict[str, dict[str, File]]
    processes: dict[str, list[Process]]
    """Of every container of the node."""
    ports: dict[str, set[int]]
    """Those that something listens on."""


class Inspector:
    """Each method is one command in the node."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def view(self, places: Collection[str]) -> View:
        listing, _, rest = (b"\0" + self._run(_LIST, places)).decode(errors="replace").rpartition("\0#processes\0")
        files: dict[str, dict[str, File]] = {}
        ports = {}
        for part in listing.split("\0#")[1:]:
            place, listening, *entries = part.split("\0")
            files[place] = dict(map(_entry, entries))
            ports[place] = {int(port, 16) for port in listening.split()}
        table, *links = rest.split("\0")
        return View(files, _processes(table, links), ports)

    def contents(self, place: str, paths: Collection[str]) -> dict[str, bytes]:
        """A file that has gone meanwhile is left out."""
        archive = self._run(_READ, [place, *(f".{path}" for path in paths)]) if paths else b""
        return dict(_members(archive)) if archive else {}

    def _run(self, script: str, arguments: Collection[str]) -> bytes:
        api, command = self._node.engine.api, ["timeout", _SECONDS, "bash", "-c", script, "look", *arguments]
        with engine_errors("looking at a pod's files"):
            execution = api.exec_create(self._node.container_id, command, stderr=False)["Id"]
            output: bytes = api.exec_start(execution)
            if api.exec_inspect(execution)["ExitCode"] == 124:
                raise InfrastructureError(f"the node did not list a pod's files in {_SECONDS} s")
        return output


def _entry(line: str) -> tuple[str, File]:
    kind, size, modified, inode, access, handled, path = line.split(" ", 6)
    return path, File(kind, int(size), float(modified), int(inode), access, float(handled))


def _processes(table: str, links: list[str]) -> dict[str, list[Process]]:
    by_pid: Mapping[str, Process] = {
        pid: Process((int(pid), int(began)), name, state, int(session))
        for pid, name, state, session, began in _STAT.findall(table)
        if state != "Z"
    }
    for link in filter(None, map(_LINK.fullmatch, links)):
        if (process := by_pid.get(link[1])) and link[2] == "cwd":
            process.folder = link[3]
        elif process:
            process.writing.append(link[3])
    found: dict[str, list[Process]] = {}
    for pid, container in _IN_CONTAINER.findall(table):
        if pid in by_pid:
            found.setdefault(container, []).append(by_pid[pid])
    return found


def _members(archive: bytes) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as members:
            for member in members:
                if member.isfile() and (content := members.extractfile(member)):
                    yield member.name.removeprefix("."), content.read()
    except tarfile.TarError:  # Its container ended while it was being read.
        return
