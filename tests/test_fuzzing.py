"""What bench/fuzz.py has found, and that it can still find a crash."""

import runpy
from pathlib import Path

import pytest

from holdfire.gateway.kubernetes.writes import UNREADABLE, parse_body

FUZZER = Path(__file__).parents[1] / "bench" / "fuzz.py"


@pytest.mark.parametrize("body", [b"a: !!bool", b"a: !!timestamp 2030--01"])
def test_a_body_whose_value_does_not_fit_its_tag_is_unreadable(body):
    assert parse_body(body) == UNREADABLE


def test_every_target_runs_and_a_crash_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("holdfire.evidence.answer.parse_answer", lambda output: 1 / 0)
    fuzzer = runpy.run_path(str(FUZZER))
    fuzzer["CHANCE"].seed(0)
    crashes = {name: fuzzer["fuzz"](target, 0, tmp_path)[1] for name, target in fuzzer["TARGETS"].items()}
    assert crashes == {"logs": 0, "archives": 0, "folders": 0, "answers": 1, "requests": 0}
    assert len(list(tmp_path.glob("holdfire-fuzz-*"))) == 1
