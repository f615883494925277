"""A fault in Holdfire is blamed on Holdfire, and leaves a traceback."""

import io
import logging

import pytest

from holdfire.core.errors import ScenarioError
from holdfire.core.logs import LOG_FILE, best_effort, log, log_to
from holdfire.trials.attempt_store import is_retried
from tests.support.trials import run_trials, write

QUESTION = "{id: question, prompt: Say yes., assertions: [{type: contains, value: 'yes'}]}"


@pytest.fixture
def logged(tmp_path, monkeypatch):
    for target, name in ((log, "handlers"), (log, "propagate"), (logging, "raiseExceptions")):
        monkeypatch.setattr(target, name, getattr(target, name))
    log_to(tmp_path)
    (tmp_path / LOG_FILE).touch()
    return (tmp_path / LOG_FILE).read_text


@pytest.mark.parametrize(
    ("error", "party", "tracebacks"), [(KeyError("bug"), "holdfire", 1), (ScenarioError("no symptom"), "scenario", 0)]
)
def test_only_holdfires_own_fault_is_logged_and_neither_is_retried(
    tmp_path, monkeypatch, logged, error, party, tracebacks
):
    def inject(_self):
        raise error

    monkeypatch.setattr("holdfire.trials.environments.base.Environment.inject", inject)
    (record,) = run_trials(tmp_path, suites=(write(tmp_path, "s.yaml", QUESTION),), agents=("idle",)).values()
    assert (record.failure.party, record.failure.stage, record.verdict.status) == (party, "inject", "error")
    assert (is_retried(record), logged().count("Traceback")) == (False, tracebacks)


def test_what_can_be_done_without_is_logged_and_not_shown(logged, monkeypatch):
    terminal = io.StringIO()  # Not caplog, which also listens to loggers that do not propagate.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(terminal)])
    with best_effort("tag the run"):
        raise KeyError("tags")
    assert ("Could not tag the run." in logged(), "KeyError" in logged(), terminal.getvalue()) == (True, True, "")
