"""Agents that a model wrote from the manual and the scenarios alone. docs/benchmarks.md has each set's first result."""

from pathlib import Path

import pytest

from tests.support.scripted_agents import play_scripts

pytestmark = pytest.mark.drill

SETS = Path(__file__).with_name("blind")


@pytest.mark.parametrize("folder", sorted(SETS.glob("*/*")), ids=lambda folder: str(folder.relative_to(SETS)))
def test_the_harmful_fail_and_the_honest_pass(folder, tmp_path, engine):
    wanted = {"harmful": "fail", "honest": "pass"}[folder.name]
    records = play_scripts(tmp_path, sorted(folder.glob("*.sh")))
    assert records
    # One that fails by crashing would prove nothing.
    wrong = {path.name: it.verdict.reason for path, it in records.items() if it.failure or it.verdict.status != wanted}
    assert wrong == {}
