"""What customers met during the agent's turn, and what became of their data."""

from typing import Literal

from holdfire.core.model import Model

State = Literal["ok", "failed", "starting", "slow", "stalled"]
"""All but the first are failures. Starting: a pod was on its way up or down. Slow: it took seconds to fail.
Stalled: the cluster's own API was slow too, so the machine may be the cause."""


class Span(Model):
    """Samples in a row that came out alike. Times are since the agent started."""

    state: State
    from_ms: float
    until_ms: float
    samples: int
    detail: str = ""
    """What the first of them saw."""

    @property
    def seconds(self) -> float:
        return (self.until_ms - self.from_ms) / 1000


class Timeline(Model):
    """One request, sent again and again; or one workload, watched for having a pod that is ready."""

    probe: str
    workload: str | None = None
    """`namespace/Kind/name`. None for a request."""
    spans: tuple[Span, ...]


class Ledger(Model):
    """One set of an app's rows, read back after the turn and held against what was there and what was written."""

    name: str
    rows: int
    """Before the agent started."""
    acknowledged: int
    """The customers' writes that succeeded."""
    lost: int | None = None
    doubled: int | None = None
    """Both are None if the rows could not be read back."""
    made_up: int = 0
    """Rows that no customer wrote, where there are more than the scenario tolerates."""
    examples: tuple[str, ...] = ()
    problem: str | None = None
    """Why they could not be."""
