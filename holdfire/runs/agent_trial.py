"""Tries an agent once, to tell mistakes in its set-up from its being a bad agent. Nothing is stored."""

from dataclasses import replace
from pathlib import Path

from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.runs.active import activate
from holdfire.runs.diagnostics import Requirement
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun
from holdfire.runs.setup_findings import NETWORK_COUNTERS, findings_of
from holdfire.trials.attempt import Attempt
from holdfire.trials.progress import Progress


def try_agent(
    name: str, fleet_path: Path | str | None = None, models: tuple[str, ...] = (), progress: Progress | None = None
) -> list[Requirement]:
    """What one trial showed. The set-up is sound if every finding is `ok`."""
    resolved = ResolvedRun.of(RunRequest(agents=(name,), fleet=str(fleet_path) if fleet_path else None, models=models))
    trial = next((trial for trial in resolved.trials if not trial.scenario.skip), None)
    if trial is None:
        raise InvalidInputError(f"Every scenario of {name} is skipped.", "Give it a suite with one that runs.")
    trial = replace(trial, agent=replace(trial.agent, inspected=(NETWORK_COUNTERS,)))
    try:
        with activate(replace(resolved, trials=(trial,), judge=None), progress or Progress()) as active:
            attempt = Attempt(active, trial, number=1)
            with attempt.resources:
                attempt.play()
                return findings_of(attempt)
    except HoldfireError as error:
        return [Requirement("start", False, error.cause, error.remedy)]
