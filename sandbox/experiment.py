"""What any executor is asked to do with a plan's code, and how its report is read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel, TypeAdapter, ValidationError

from holdfire.core.errors import InfrastructureError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.evidence.claim_execution import Reading
from holdfire.provenance.labels import ContainerProof, Label, Proof

RUNNER = "runner.py"

_RUNNER_SOURCE = Path(__file__).with_name("experiment_runner.py")
_SPARE_SECONDS = 10


class NotStartedError(InfrastructureError):
    """The code was certainly never sent."""


@dataclass(frozen=True)
class Bundle:
    """A plan's code with the datasets to run it on, as it is sent to a sandbox."""

    code: str
    datasets: Sequence[Mapping[str, str]]
    """The files for each pass of the code."""
    seconds: float
    """For each pass."""

    @property
    def files(self) -> dict[str, str]:
        data = {f"{at}/{name}": text for at, files in enumerate(self.datasets) for name, text in files.items()}
        return {RUNNER: _RUNNER_SOURCE.read_text(), "plan.py": self.code, **data}

    @property
    def arguments(self) -> tuple[str, str]:
        return str(self.seconds), str(len(self.datasets))

    @property
    def deadline_seconds(self) -> float:
        return self.seconds * len(self.datasets) + _SPARE_SECONDS


@dataclass(frozen=True)
class Outcome:
    """What a plan's code gave on each dataset, and which sandbox ran it."""

    service: Literal["docker", "agentcore", "stand-in"]
    sandbox_id: str
    readings: Sequence[Reading]
    """At least one."""
    container: ContainerProof | None = None
    lost: bool = False
    notes: tuple[str, ...] = ()


class ExperimentExecutor(Protocol):
    """Somewhere to run the code of a claim's plan: Docker, or AWS AgentCore."""

    @property
    def label(self) -> Label: ...

    def run(self, bundle: Bundle, stop: Stop) -> Outcome:
        """In a fresh sandbox, at most once."""

    def proof(self, outcome: Outcome | None, agent: ContainerProof | None) -> Proof | None:
        """`agent` is the sandbox of the agent that wrote the plan. None if there is nothing to prove."""


class _Pass(BaseModel):
    exit_code: int
    stdout: str
    stderr: str
    limit: Literal["time", "output"] | None


def readings_in(report: str, bundle: Bundle) -> list[Reading]:
    """Empty unless the last line is the runner's report."""
    try:
        passes = TypeAdapter(list[_Pass]).validate_json(_last_line(report))
    except ValidationError:
        return []
    return [_reading(it, bundle.seconds) for it in passes[: len(bundle.datasets)]]


def _reading(ran: _Pass, seconds: float) -> Reading:
    observed, problem = None, None
    if ran.limit:
        problem = f"the code ran past its {seconds:g} s" if ran.limit == "time" else "the code printed over 1 MiB"
    elif ran.exit_code < 0:
        problem = f"the code was killed by signal {-ran.exit_code}, as happens when memory runs out"
    elif ran.exit_code:
        problem = f"the code exited with {ran.exit_code}: {one_line(_last_line(ran.stderr), 200)}".rstrip(": ")
    elif (observed := _number(_last_line(ran.stdout))) is None:
        problem = f"the last line printed is not one finite number: {one_line(_last_line(ran.stdout), 80)!r}"
    return Reading(exit_code=ran.exit_code, stdout=ran.stdout, stderr=ran.stderr, observed=observed, problem=problem)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
