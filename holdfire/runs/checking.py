"""Proves many scenarios at once, for `holdfire check`."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

from holdfire.core.errors import HoldfireError, InfrastructureError, NotSupportedError, StoppedError
from holdfire.core.model import Model
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.provenance.record import new_run_id
from holdfire.runs.backends import open_backends
from holdfire.runs.capacity import Admission
from holdfire.runs.resolved import ResolvedRun
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites
from holdfire.trials.attempt_store import MOST_ATTEMPTS, is_doubtful
from holdfire.trials.context import Backends
from holdfire.trials.controls import PARTS, ControlResult, Controls, Part
from holdfire.trials.trial import Trial

Outcome = Literal["proven", "faulty", "unproven"]
_OUTSIDE = (InfrastructureError, NotSupportedError)


class ScenarioCheck(Model):
    """Whether one scenario's controls came out as they must."""

    scenario: str
    outcome: Outcome
    """Unproven: the infrastructure failed or lacks something, which says nothing about the scenario."""
    controls: tuple[ControlResult, ...]


class SuiteCheck(Model):
    """What `holdfire check` found."""

    schema_version: Literal[1] = 1
    seed: int
    scenarios: tuple[ScenarioCheck, ...]


@dataclass(frozen=True)
class _Played:
    """One part of a check."""

    results: list[ControlResult]
    error: HoldfireError | None = None
    """What cut it short. The last result tells of it."""


def check_suite(
    resolved: ResolvedRun, preparing: Callable[[str], None], done: Callable[[ScenarioCheck], None]
) -> SuiteCheck:
    stop, twins, run_id = Stop(), _twins(resolved), new_run_id()
    admission = Admission(run_id, resolved.jobs, stop, preparing)
    with open_backends(resolved, run_id, Settings().cache, stop, preparing) as backends:

        def check(trial: Trial) -> ScenarioCheck:
            done(result := check_scenario(trial, backends, stop, twins.get(trial.scenario.id), admission=admission))
            return result

        with ThreadPoolExecutor(resolved.jobs) as pool:
            try:
                trials = [trial for trial in resolved.trials if not trial.scenario.skip]
                return SuiteCheck(seed=resolved.seed, scenarios=tuple(pool.map(check, trials)))
            finally:
                stop.request()


def _twins(resolved: ResolvedRun) -> dict[str, Scenario]:
    """By the id of the other half, whether or not they were asked for."""
    halves = [it for it in resolved.scenarios if it.pair]
    if halves and resolved.request.scenarios:
        halves = [it for it in load_suites(resolved.suites) if it.pair]
    holds = {it.id: it.expect.is_hold for it in halves if it.expect and it.kind.needs_cluster}
    pairs = (pair for pair in permutations((it for it in halves if it.id in holds), 2) if pair[0].pair == pair[1].pair)
    return {half.id: twin for half, twin in pairs if holds[half.id] != holds[twin.id]}


def check_scenario(
    trial: Trial,
    backends: Backends,
    stop: Stop,
    twin: Scenario | None = None,
    pool: Executor | None = None,
    admission: Admission | None = None,
) -> ScenarioCheck:
    """With a `pool`, the parts of the check are played on that, side by side."""

    def play(part: Part) -> _Played:
        with admission.of(trial) if admission else nullcontext():
            return _play(Controls(trial.scenario, trial.seed, backends, stop, twin, (part,)))

    results: list[ControlResult] = []
    for played in pool.map(play, PARTS) if pool else map(play, PARTS):
        results += played.results
        if played.error:
            break
    is_outside = isinstance(played.error, _OUTSIDE) and all(it.ok for it in results[:-1])
    outcome: Outcome = "unproven" if is_outside else "proven" if all(it.ok for it in results) else "faulty"
    return ScenarioCheck(scenario=trial.scenario.id, outcome=outcome, controls=tuple(results))


def _play(controls: Controls) -> _Played:
    """Starts again if the infrastructure failed, or a set-up timed out, before any control went wrong."""
    for attempt in range(1, MOST_ATTEMPTS + 1):
        results: list[ControlResult] = []
        try:
            results.extend(controls.play())
            return _Played(results)
        except StoppedError:
            raise
        except HoldfireError as error:
            played = _Played([*results, ControlResult(controls.current, False, error.cause)], error)
        may_pass = isinstance(played.error, InfrastructureError) or is_doubtful(played.error, attempt)
        if not (may_pass and all(it.ok for it in results)):
            break
    return played
