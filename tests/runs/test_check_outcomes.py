"""What a check comes to when something cuts one of its parts short."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from holdfire.core.errors import InfrastructureError, NotSupportedError, ScenarioError, TimedOutError
from holdfire.runs import checking
from holdfire.trials.attempt_store import MOST_ATTEMPTS
from holdfire.trials.controls import ControlResult

DIED, LACKS, BROKEN = InfrastructureError("the node died"), NotSupportedError("no GPU"), ScenarioError("no symptom")
LATE = TimedOutError("it did not come true")
ALWAYS_DIES = [[DIED]] * MOST_ATTEMPTS


@pytest.mark.parametrize("side_by_side", [False, True])
@pytest.mark.parametrize(
    ("solved", "unsolved", "outcome", "results"),
    [
        ([[True]], [[True]], "proven", [True, True]),
        ([[True]], [[True, DIED], [True]], "proven", [True, True]),
        ([[True]], [[False]], "faulty", [True, False]),
        ([[True]], [[False, DIED]], "faulty", [True, False, False]),
        ([[False]], ALWAYS_DIES, "faulty", [False, False]),
        ([[True]], ALWAYS_DIES, "unproven", [True, False]),
        ([[LACKS]], [[LACKS]], "unproven", [False]),
        ([[LATE], [True]], [[True]], "proven", [True, True]),
        ([[LATE], [LATE]], [[True]], "faulty", [False]),
        ([[BROKEN]], [[True]], "faulty", [False]),
    ],
)
def test_only_the_part_that_the_infrastructure_cut_short_is_played_again(
    monkeypatch, side_by_side, solved, unsolved, outcome, results
):
    attempts = {"solved": iter(solved), "unsolved": iter(unsolved)}

    def controls(*given):
        def play():
            for step in next(attempts[given[-1][0]]):
                if isinstance(step, Exception):
                    raise step
                yield ControlResult("control", step, "")

        return SimpleNamespace(play=play, current="control")

    monkeypatch.setattr(checking, "Controls", controls)
    trial = SimpleNamespace(scenario=SimpleNamespace(id="any"), seed=1)
    with ThreadPoolExecutor(2) as pool:
        found = checking.check_scenario(trial, None, None, pool=pool if side_by_side else None)
    assert (found.outcome, [it.ok for it in found.controls]) == (outcome, results)
