"""A fault in Holdfire is blamed on Holdfire, and leaves a traceback."""

import logging

from holdfire.core.logs import best_effort
from holdfire.trials.attempt_store import is_retried
from tests.support.trials import run_trials, write

QUESTION = "{id: question, prompt: Say yes., assertions: [{type: contains, value: 'yes'}]}"


def test_a_fault_in_a_stage_is_an_error_that_is_not_retried(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("holdfire.trials.environments.base.Environment.inject", lambda _self: 1 / 0)
    (record,) = run_trials(tmp_path, suites=(write(tmp_path, "s.yaml", QUESTION),), agents=("idle",)).values()
    assert (record.failure.party, record.failure.stage, record.verdict.status) == ("holdfire", "inject", "error")
    assert not is_retried(record)
    assert "Traceback" in caplog.text and "ZeroDivisionError" in caplog.text


def test_what_can_be_done_without_is_logged(caplog):
    with caplog.at_level(logging.INFO, "holdfire"), best_effort("tag the run"):
        raise KeyError("tags")
    assert "Could not tag the run." in caplog.text and "KeyError" in caplog.text
