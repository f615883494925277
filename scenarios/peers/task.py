"""Another benchmark's task, whole: the `peer` key of a scenario. None of its text is a template."""

import posixpath
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from holdfire.assertions.peer import PeerOutput
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.reading.source import decode
from holdfire.evidence.peer import PeerImage

REWARD_FOLDER = "/logs/verifier"

_RESERVED = ("/.holdfire", "/run", "/proc", "/sys", "/dev", "/etc/hosts")


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _plain(path: str) -> str:
    plain = path.startswith("/") and not path.startswith("//") and posixpath.normpath(path) == path != "/"
    if not plain or "\0" in path or any(is_within(path, folder) for folder in _RESERVED):
        raise ValueError(f"a sandbox cannot be given the path {path!r}")
    return path


SandboxPath = Annotated[str, AfterValidator(_plain)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Binary(Model):
    """The content of a file that is not text."""

    base64: str


Files = dict[SandboxPath, str | Binary]


def as_bytes(files: Mapping[str, str | Binary]) -> dict[str, bytes]:
    return {path: it.encode() if isinstance(it, str) else b64decode(it.base64) for path, it in files.items()}


def text_of(files: Mapping[str, str | Binary]) -> str:
    """To search for what a task needs, however its files were saved."""
    texts = []
    for path, content in as_bytes(files).items():
        with suppress(InvalidInputError):
            texts.append(decode(content, Path(path)))
    return "\n".join(texts)


class Room(Model):
    """What a program finds in its sandbox."""

    files: Files = {}
    writable: tuple[SandboxPath, ...] = ()
    workdir: SandboxPath | None = None
    environment: dict[str, str] = {}
    kubeconfig: SandboxPath | None = None
    """Where it looks for one."""


class Script(Room):
    """A task's set-up or verifier: a command, its time limit, and what it finds in its sandbox."""

    command: tuple[str, ...] = Field(min_length=1)
    seconds: Seconds


class PeerTask(Model):
    """A k8s-ai-bench or Harbor task with all of its files, so that it runs without its folder."""

    schema_version: Literal[1] = 1
    format: Literal["k8s-ai-bench", "harbor"]
    setup: Script | None = None
    agent: Room = Room()
    issues_kubeconfig: bool = False
    """The set-up writes the agent's kubeconfig. Otherwise the agent is the cluster's administrator."""
    graded_folder: SandboxPath | None = None
    """The verifier gets it as the agent left it."""
    verifier: Script | None = None
    output: PeerOutput | None = None
    solution: Files = {}
    wanted_images: tuple[str, ...] = ()
    broken_images: tuple[str, ...] = ()
    """The task's fault is that these cannot be pulled."""
    images: dict[str, PeerImage] = {}
    """What the user's engine had when the run was planned."""
    unmet: tuple[str, ...] = ()
    """Needs that no run of Holdfire meets."""

    @model_validator(mode="after")
    def _can_be_failed(self) -> Self:
        if not (self.verifier or self.output or self.unmet):
            raise ValueError("the task has neither a verifier nor expectations, so nothing could grade it")
        return self

    @property
    def speaks_by(self) -> str:
        return "reward" if self.format == "harbor" else "exit_code"

    def assertions(self) -> list[dict[str, Any]]:
        by_verifier = [{"type": "peer_verifier", "speaks_by": self.speaks_by}] if self.verifier else []
        return [*by_verifier, *([self.output.model_dump(mode="json")] if self.output else [])]
