"""What came of running a plan."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from holdfire.core.model import Filled, Model

ExecutorName = Literal["docker", "agentcore"]


class Reading(Model):
    """One pass of the script over one set of input files."""

    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    observed: float | None = None
    problem: str | None = None

    @model_validator(mode="after")
    def _a_value_or_a_problem(self) -> Self:
        if (self.observed is None) == (self.problem is None):
            raise ValueError("a reading has either an observed value or a problem")
        if self.observed is not None and self.exit_code != 0:
            raise ValueError("only a script that exited with 0 has an observed value")
        return self


class Execution(Model):
    """One run of a plan in a sandbox: where and when, and what it gave on each set of data."""

    service: Literal["docker", "agentcore", "stand-in"]
    sandbox_id: Filled
    """The container's id, or the one that the service issued."""
    plan_sha256: Filled
    started_at: AwareDatetime
    duration_ms: float = Field(ge=0)
    stated: Reading
    """On the plan's own input files."""
    unseen: tuple[Reading, ...]
    """On data that the plan's author never saw."""
    lost: bool = False
    """The service failed after it was sent the code, which may or may not have run."""
    notes: tuple[str, ...] = ()
