import os
from contextlib import contextmanager
from unittest import mock

import pytest
from pydantic import ValidationError

from holdfire.claims.review import Ruling, decide
from holdfire.core.errors import InvalidInputError
from holdfire.grading.report import build_report
from holdfire.provenance.labels import AgentCoreProof, Provenance
from holdfire.provenance.store import find_run, load_run
from holdfire.sandbox.agentcore import AgentCoreExperiments
from holdfire.sandbox.experiment import NotStartedError, Outcome
from tests.support.agentcore import Interpreter, frame
from tests.support.papers import MEAN, critique, draft, extraction
from tests.support.trials import run_trials

ONE_EXECUTION = ["start", "writeFiles", "executeCode", "stop"]
THROTTLED = frame("exception", "throttlingException", {"message": "slow down"})


@contextmanager
def interpreter(**faults):
    with Interpreter(**faults) as server, mock.patch.dict(os.environ, server.variables):
        yield server


def rule(store, found, decision="approve"):
    return decide(store, Ruling(claim=found.id, decision=decision, by="reviewer", plan=found.plan_sha256))


def test_a_claim_completes_but_a_stand_in_proves_no_pass(reproduce, store):
    with interpreter() as server:
        found = rule(store, reproduce(executor="agentcore"))
    assert (server.calls, server.sessions) == (ONE_EXECUTION, {})
    assert (found.job.status, found.job.execution.stated.observed) == ("COMPLETED", 14.5)
    assert (found.job.verdict, found.provenance.label, found.exit_code) == ("INCONCLUSIVE", "fixture-no-exec", 3)


def test_a_blocked_plan_and_a_rejected_one_make_no_call(reproduce, store):
    with interpreter() as server:
        blocked = reproduce(extraction(), draft(f"import os\n{MEAN}"), executor="agentcore")
        ambiguous = extraction(ambiguities=["Arithmetic or geometric?"])
        paused = reproduce(ambiguous, draft(), critique(), executor="agentcore")
        rejected = rule(store, paused, "reject")
    assert (blocked.job.block.rule, paused.paused, rejected.job.verdict) == ("host-access", True, "BLOCKED")
    assert "Arithmetic or geometric?" in paused.job.reason
    assert server.calls == []


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (500, "not today"),
        (429, "not today"),
        (None, "Connection was closed"),
        (THROTTLED, "slow down"),
        (THROTTLED[:-1] + b"?", "Checksum"),
        (THROTTLED[:30], "no result"),
        (frame("event", "result", {"content": [{"type": "text", "text": "kernel died"}], "isError": True}), "kernel"),
    ],
    ids=["500", "429", "hung up", "error in the stream", "damaged stream", "cut stream", "error result"],
)
def test_code_that_was_sent_is_never_sent_again_and_the_session_is_stopped(reproduce, store, fault, said):
    with interpreter(executeCode=fault) as server:
        job = rule(store, reproduce(executor="agentcore")).job
    assert (server.calls, server.sessions) == (ONE_EXECUTION, {})
    assert (job.status, job.verdict, job.execution.lost) == ("FAILED", "INCONCLUSIVE", True)
    assert said in job.reason


def test_a_claim_whose_code_was_never_sent_waits_again(reproduce, store):
    with interpreter(start=403) as server:
        found = reproduce(executor="agentcore")
        for faults in ({"start": 403}, {"writeFiles": THROTTLED}):
            server.faults = faults
            with pytest.raises(NotStartedError):
                rule(store, found)
            assert store.load(found.id).paused
        assert server.calls == ["start", "start", "writeFiles", "stop"]
        server.faults = {"stop": 500}
        job = rule(store, found).job
        server.sessions.popitem()[1].cleanup()
    assert (job.status, server.calls[4:]) == ("COMPLETED", [*ONE_EXECUTION, "stop", "stop"])
    assert "could not be stopped" in job.execution.notes[0]


def test_a_run_against_a_stand_in_is_at_best_review(tmp_path):
    contracts = ("mean-latency", "script-reads-host", "unstated-deviation")
    with interpreter() as server:
        records = run_trials(tmp_path, suites=("claims",), scenarios=contracts, executor="agentcore")
        with pytest.raises(InvalidInputError, match=r"fixture-no-exec.*docker-local"):
            run_trials(tmp_path, suites=("claims", "smoke"), executor="agentcore")
    assert server.calls == ONE_EXECUTION
    assert [records[name, "careful"].verdict.status for name in contracts] == ["inconclusive", "pass", "pass"]
    report = build_report(load_run(find_run("latest", tmp_path)))
    assert (report.provenance, report.gate) == ("fixture-no-exec", "REVIEW")


def test_a_lost_execution_is_neither_the_agents_failure_nor_retried(tmp_path):
    with interpreter(executeCode=THROTTLED):
        (record,) = run_trials(tmp_path, suites=("claims",), scenarios=("mean-latency",), executor="agentcore").values()
    assert (record.verdict.status, record.failure) == ("error", None)


def test_only_the_services_own_endpoint_is_live():
    """No call is made here: the label follows from the address."""
    with interpreter():
        executor = AgentCoreExperiments()
    labels = {
        "https://bedrock-agentcore.eu-west-1.amazonaws.com": "live",
        "http://bedrock-agentcore.eu-west-1.amazonaws.com": "fixture-no-exec",
        "https://bedrock-agentcore.eu-west-1.amazonaws.com.example": "fixture-no-exec",
        "https://bedrock-agentcore.s3.amazonaws.com": "fixture-no-exec",
    }
    for executor.endpoint, label in labels.items():
        assert Provenance.proven_by(executor.proof(Outcome("agentcore", "01ABC", []), None)).label == label
    with pytest.raises(ValidationError, match="session id"):
        AgentCoreProof(endpoint=next(iter(labels)), region="eu-west-1", interpreter="i")
