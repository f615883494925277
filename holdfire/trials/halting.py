"""Stopping one agent while the run goes on."""

from holdfire.core.waiting import Stop
from holdfire.evidence.failure import Party
from holdfire.gateway.budgets import BudgetLedger, used_up


class AgentStop(Stop):
    """Requested by a halt, by the run's own stop, or by the end of the run's time."""

    def __init__(self, run_stop: Stop, run: BudgetLedger) -> None:
        super().__init__()
        self.cause: tuple[Party, str] | None = None
        self._run_stop = run_stop
        self._run = run

    def halt(self, party: Party, reason: str) -> None:
        self.cause = self.cause or (party, reason)
        self.request()

    @property
    def requested(self) -> bool:
        if self._run_stop.requested:
            self.request()
        elif not super().requested and (limit := self._run.overdue()):
            self.halt(Party.BUDGET, used_up(limit))
        return super().requested

    def check(self) -> None:
        self._run_stop.check()
        super().check()
