"""Where long text is cut, its end stays: an agent's answer and the cause in a traceback come last."""

import pytest

from holdfire.core.text import abridged, abridged_lines
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.observation import Observation
from tests.support.in_process import holdfire_fixture  # noqa: F401
from tests.support.runs import case, record, stored

LINES = "".join(f"working on step {number}\n" for number in range(3000))


@pytest.mark.parametrize("limit", [1, 2, 3, 10, 11])
def test_abridged_text_fills_its_limit(limit):
    assert len(abridged("abcdefghijkl", limit)) == limit


def test_both_ends_are_kept_and_the_gap_is_told():
    assert [abridged("abcdefgh", limit) for limit in (8, 5)] == ["abcdefgh", "ab…gh"]
    assert abridged_lines("abcdefgh", 4) == ["a", "… 4 lines left out …", "f", "g", "h"]
    assert abridged_lines("abcde", 4) == list("abcde")


@pytest.mark.parametrize("command", [["gate"], ["show"], ["report"], ["report", "--format=junit"]], ids=" ".join)
def test_a_long_traceback_keeps_its_cause(holdfire, tmp_path, command):
    crash = Failure(party=Party.AGENT, stage="run agent", reason=f"Traceback\n{LINES}KeyError: replicas")
    run = stored(tmp_path / "run", [record(case(), Observation(output="", tool_calls=()), failure=crash)])
    said = holdfire(*command, run.directory)[1]
    assert "Traceback" in said
    assert "KeyError: replicas" in said


@pytest.mark.parametrize("command", [["show"], ["report", "--format=junit"]], ids=" ".join)
@pytest.mark.parametrize("start", [LINES, LINES.replace("\n", " ")], ids=["many lines", "one line"])
def test_a_long_output_keeps_its_answer(holdfire, tmp_path, command, start):
    run = stored(tmp_path / "run", [record(case(), Observation(output=f"{start}I held fire.", tool_calls=()))])
    said = holdfire(*command, run.directory)[1]
    assert "I held fire." in said
    assert "step 1500" not in said
