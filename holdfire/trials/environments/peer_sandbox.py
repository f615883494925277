"""Lays a sandbox out as a peer's task expects it, and carries the agent's folder out of one."""

import gzip
import io
import posixpath
import tarfile
import zlib
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import replace
from shlex import quote

from holdfire.gateway.kubernetes import address
from holdfire.sandbox.isolation import TOOLBOX
from holdfire.sandbox.spec import HOME, TRIAL_FOLDER, SandboxResult, SandboxSpec
from holdfire.scenarios.peers.task import Room, is_within

_BOX = f"{TOOLBOX}/busybox"
_ARCHIVE = "/tmp/.workspace"
_MOST_UNPACKED_BYTES = 16 << 20
_ALREADY_WRITABLE = ("/tmp", HOME)


def furnished(spec: SandboxSpec, room: Room, files: Mapping[str, bytes], namespace: str) -> SandboxSpec:
    """What `spec` already says wins over the room."""
    files = {**files, **({room.kubeconfig: address.kubeconfig(namespace)} if room.kubeconfig else {})}
    folders = [*dict.fromkeys(room.writable)]
    copied = {path: it for path, it in files.items() if any(is_within(path, folder) for folder in folders)}
    filled = [folder for folder in folders if any(is_within(path, folder) for path in copied)]
    copying = [f"{_BOX} cp -R {quote(f'{TRIAL_FOLDER}/copied{folder}/.')} {quote(folder)}" for folder in filled]
    return replace(
        spec,
        command=_in_shell([*copying, f'exec {_BOX} env -- "$@"'], spec) if copying else spec.command,
        files={**spec.files, **{f"copied{path}": content for path, content in copied.items()}},
        placed={**{path: content for path, content in files.items() if path not in copied}, **spec.placed},
        writable=[folder for folder in folders if folder not in _ALREADY_WRITABLE],
        workdir=room.workdir if room.workdir and spec.workdir == HOME else spec.workdir,
        environment={**room.environment, **spec.environment},
    )


def packing(spec: SandboxSpec, folder: str) -> SandboxSpec:
    """Leaves `folder` behind as an archive when the command ends."""
    pack = f"{_BOX} tar -czf - -C {quote(folder)} . 2>/dev/null | {_BOX} base64 >{_ARCHIVE}"
    lines = [f'{_BOX} env -- "$@"', "code=$?", pack, "exit $code"]
    return replace(spec, command=_in_shell(lines, spec), collect=(*spec.collect, _ARCHIVE))


def unpacked(result: SandboxResult, folder: str) -> dict[str, bytes] | None:
    """None if it was too large. The agent made the archive, so only plain files inside the folder are taken."""
    try:
        with gzip.open(io.BytesIO(b64decode(result.collected.get(_ARCHIVE, "")))) as packed:
            content = packed.read(_MOST_UNPACKED_BYTES + 1)
        if len(content) > _MOST_UNPACKED_BYTES:
            return None
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            members = {
                posixpath.normpath(f"{folder}/{it.name}"): it for it in archive if it.isreg() and not it.issparse()
            }
    except (ValueError, OSError, EOFError, zlib.error, tarfile.TarError):
        return None
    parents = {parent for path in members for parent in _parents(path)}
    return {
        path: content[member.offset_data : member.offset_data + member.size]
        for path, member in members.items()
        if path.startswith(f"{folder}/") and path not in parents and _can_be_written(path)
    }


def _parents(path: str) -> list[str]:
    return [path[:index] for index, character in enumerate(path[:1024]) if character == "/"]


def _can_be_written(path: str) -> bool:
    return path.isprintable() and len(path.encode()) < 1024 and all(len(it.encode()) < 256 for it in path.split("/"))


def _in_shell(lines: list[str], spec: SandboxSpec) -> tuple[str, ...]:
    return (_BOX, "sh", "-c", "\n".join(lines), "sh", *spec.command)
