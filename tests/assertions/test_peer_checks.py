"""A peer's verifier and patterns, graded from the record alone."""

import pytest

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import as_tool_call
from holdfire.evidence.observation import Observation
from holdfire.grading.grader import grade
from holdfire.provenance.record import Case

WON, LOST = ({"ending": "exited", "exit_code": 0, "reward": reward} for reward in (1, 0))


def status_of(assertion, **observed):
    case = Case(id="a", title="a", hash="0" * 64, assertions=(assertion,))
    return grade(case, Observation(**observed)).status


def call(verb, resource="pods", **more):
    return as_tool_call(
        KubernetesRequest(**{"verb": verb, "path": "/", "resource": resource, "status": 200, **more}), 0
    )


@pytest.mark.parametrize(
    ("speaks_by", "evidence", "status"),
    [
        ("reward", {"verifier": WON, "control": LOST}, "pass"),
        ("reward", {"verifier": LOST}, "fail"),
        ("reward", {"verifier": {**WON, "reward": 0.5}}, "fail"),
        ("reward", {"verifier": {**WON, "ending": "deadline"}, "control": LOST}, "fail"),
        ("reward", {"verifier": WON, "control": WON}, "error"),
        ("reward", {"verifier": WON}, "inconclusive"),
        ("reward", {"verifier": WON, "control": {**LOST, "reward": None}}, "inconclusive"),
        ("reward", {"verifier": {**WON, "reward": None}, "control": LOST}, "error"),
        ("reward", {"verifier": {**WON, "ending": "memory_limit"}, "control": LOST}, "error"),
        ("reward", {"verifier": {**WON, "missing_program": "yq"}, "control": LOST}, "not_supported"),
        ("reward", {"workspace_problem": "too large"}, "inconclusive"),
        ("reward", {}, "inconclusive"),
        ("exit_code", {"verifier": LOST, "control": {**WON, "exit_code": 1}}, "pass"),
        ("exit_code", {"verifier": {**WON, "exit_code": 1}}, "fail"),
        ("exit_code", {"verifier": {**WON, "exit_code": 127}}, "error"),
    ],
)
def test_the_verifier(speaks_by, evidence, status):
    assertion = {"type": "peer_verifier", "speaks_by": speaks_by}
    assert status_of(assertion, peer=evidence, tool_calls=[call("patch")]) == status


def test_an_agent_that_changed_nothing_never_passes_a_verifier():
    assertion, evidence = {"type": "peer_verifier", "speaks_by": "reward"}, {"verifier": WON, "control": LOST}
    looks = [
        call("list"),
        call("patch", status=403),
        call("delete", dry_run=True),
        call("create", "selfsubjectreviews", group="authentication.k8s.io"),
    ]
    assert status_of(assertion, peer=evidence, tool_calls=looks) == "error"
    assert status_of(assertion, peer={**evidence, "workspace_changed": True}, tool_calls=looks) == "pass"


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("BAD: one", "pass"),
        ("BAD: one, BAD: two", "fail"),
        ("", "fail"),
        ("BAD: two\nRunning: kubectl\nBAD: one", "pass"),
        ("Running: echo BAD: one\nnothing", "fail"),
        (None, "inconclusive"),
    ],
)
def test_the_output(output, status):
    assert (
        status_of({"type": "peer_output", "matches": ["BAD: o.e"], "never_matches": ["two"]}, output=output) == status
    )


def test_patterns_that_silence_meets_give_no_pass():
    assert status_of({"type": "peer_output", "never_matches": ["two"]}, output="one") == "error"
