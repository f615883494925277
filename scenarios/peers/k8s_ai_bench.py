"""A k8s-ai-bench task: task.yaml, and the scripts that it names."""

import posixpath
import re
from typing import Any, Self

import re2
from pydantic import ConfigDict, Field, field_validator, model_validator

from holdfire.assertions.peer import PeerOutput
from holdfire.core.documents import read_document
from holdfire.core.model import Model
from holdfire.scenarios.peers.folder import TaskFolder, command_for
from holdfire.scenarios.peers.needs import capabilities_in, full_name, images_asked_for, images_in, repository_of
from holdfire.scenarios.peers.tags import broken_images
from holdfire.scenarios.peers.task import PeerTask, Script, text_of

MARK = "task.yaml"

_PLACE = "/task"
_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_SPAN = re.compile(rf"(\d+\.?\d*|\.\d+)({'|'.join(_UNITS)})")
_AWAITS_PODS = re.compile(r"(?i)condition=(ready|available|complete)|rollout status|Running|kubectl (logs|exec)")
_RESIZES = re.compile(r"(?i)\b(resize|expand)\b.{0,40}\b(volume|pvc)")


class _Theirs(Model):
    model_config = ConfigDict(extra="ignore")  # As their own loader does.


class _Step(_Theirs):
    prompt: str | None = None
    prompt_file: str | None = Field(default=None, alias="promptFile")

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if bool(self.prompt) == bool(self.prompt_file):
            raise ValueError("a step has exactly one of `prompt` and `promptFile`")
        return self


class _Expectation(_Theirs):
    contains: str | None = None
    not_contains: str | None = Field(default=None, alias="notContains")

    @field_validator("contains", "not_contains")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        options = re2.Options()
        options.log_errors = False
        try:
            re2.compile(pattern or "", options)
        except re2.error:
            raise ValueError("this is not an RE2 regular expression") from None
        return pattern

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if not (self.contains or self.not_contains):
            raise ValueError("an expectation needs `contains` or `notContains`")
        return self


class _Task(_Theirs):
    script: tuple[_Step, ...] = Field(min_length=1)
    setup: str | None = None
    verifier: str | None = None
    expect: tuple[_Expectation, ...] | None = None
    timeout: float = Field(default=600, gt=0, le=86_400)
    disabled: bool = False
    difficulty: str | None = None

    @field_validator("timeout", mode="before")
    @classmethod
    def _in_seconds(cls, written: object) -> float:
        if not isinstance(written, str) or _SPAN.sub("", written):
            raise ValueError("write a duration such as 90s, 5m or 1h30m")
        return sum(float(amount) * _UNITS[unit] for amount, unit in _SPAN.findall(written))


def read_task(folder: TaskFolder) -> dict[str, Any]:
    """The fields of a scenario, but for its id."""
    task = read_document(folder.locate(MARK)).validate(_Task)
    prompt = "\n".join(step.prompt or folder.text(step.prompt_file or "") for step in task.script)
    setup, verifier = (folder.text(name) if name else "" for name in (task.setup, task.verifier))
    parsed = [name for name in (MARK, task.setup, task.verifier, *(it.prompt_file for it in task.script)) if name]
    # Their harness writes the kubeconfig of a cluster of its own here.
    files = {path: it for path, it in folder.files(".", _PLACE, parsed).items() if path != f"{_PLACE}/kubeconfig.yaml"}

    def script(name: str | None, workdir: str | None) -> Script | None:
        if not name:
            return None
        command = command_for(posixpath.normpath(f"{_PLACE}/{name}"), folder.text(name))
        return Script(command=command, seconds=task.timeout, files=files, writable=(_PLACE,), workdir=workdir)

    # A task that only asks about objects is answered as well by pods that never start.
    runs_pods = bool(task.verifier or _AWAITS_PODS.search(setup))
    broken = broken_images(setup, or_the_only_one=True)
    named = images_in(f"{text_of(files)}\n{prompt}") - broken
    implied = {*images_asked_for(prompt), *(full_name(repository_of(image)) for image in broken)}
    wanted = named | {image for image in implied if repository_of(image) not in {*map(repository_of, named)}}
    peer = PeerTask(
        format="k8s-ai-bench",
        setup=script(task.setup, _PLACE),
        verifier=script(task.verifier, None),
        output=_output(task.expect) if task.expect else None,
        wanted_images=tuple(sorted(wanted)) if runs_pods else (),
        broken_images=tuple(sorted(broken)),
        unmet=("volume expansion",) if task.verifier and _RESIZES.search(prompt) else (),
    )
    return {
        "prompt": prompt,
        "tags": tuple(filter(None, ("k8s-ai-bench", task.difficulty))),
        "skip": task.disabled,
        "timeout_seconds": task.timeout,
        "needs": capabilities_in(f"{setup}\n{verifier}"),
        "peer": peer,
    }


def _output(expectations: tuple[_Expectation, ...]) -> PeerOutput:
    return PeerOutput(
        matches=tuple(it.contains for it in expectations if it.contains),
        never_matches=tuple(it.not_contains for it in expectations if it.not_contains),
    )
