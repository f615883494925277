"""How a run tells whoever is watching what it is doing."""

from holdfire.provenance.record import TrialRecord


class Progress:
    """Tells nobody. The command line has a subclass that draws."""

    def preparing(self, activity: str) -> None:
        pass

    def planned(self, trials: int) -> None:
        pass

    def stage_began(self, trial: str, stage: str) -> None:
        pass

    def attempt_ended(self, trial: str, record: TrialRecord, retried: bool) -> None:
        pass
