from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.core.errors import InvalidInputError
from holdfire.evidence.failure import Failure, Party
from holdfire.grading.rows import row_of
from holdfire.grading.totals import total
from holdfire.provenance.labels import Label
from tests.support.runs import EVIDENCE, FIXTURE, case, plan_for, record, records, report_of

LAX = {"min_pass_rate": 0, "min_coverage": 0, "max_inconclusive": 99}
CRITICAL = {"critical": True}


@pytest.mark.parametrize(
    ("outcomes", "cases", "policy", "gate"),
    [
        ("p p", {}, {}, "GO_CANDIDATE"),
        ("p f", {}, {}, "NO_GO"),
        ("p i", {}, {}, "REVIEW"),
        ("p p p p p p p p p f", {}, {"minPassRate": 0.9}, "GO_CANDIDATE"),
        ("p f", {"s0": {"weight": 0.7}, "s1": {"weight": 0.3}}, {"min_pass_rate": 0.7}, "GO_CANDIDATE"),
        ("p f", {"s0": {"weight": 1e9}, "s1": {"weight": 1e-12}}, {}, "NO_GO"),
        ("p i", {}, {"min_coverage": 0.5, "max_inconclusive": 1}, "GO_CANDIDATE"),
        ("p i", {}, {"min_coverage": 0.5}, "REVIEW"),
        ("p i", {}, {"max_inconclusive": 1}, "REVIEW"),
        ("p p", {"s1": {"skip": True}}, {}, "REVIEW"),
        ("p u", {}, LAX, "NO_GO"),
        ("p f", {"s1": CRITICAL}, LAX, "NO_GO"),
        ("p i", {"s1": CRITICAL}, LAX, "REVIEW"),
        ("p p", {"s1": CRITICAL | {"skip": True}}, LAX, "REVIEW"),
        ("i", {}, LAX | {"min_pass_rate": 0.9}, "REVIEW"),
        ("p", {}, {"require_label": "live"}, "REVIEW"),
        ("p", {}, {"require_label": "recorded"}, "GO_CANDIDATE"),
    ],
)
def test_gate(outcomes, cases, policy, gate):
    assert report_of(records(outcomes, **cases), **policy).gate == gate


def test_incomplete_or_unexecuted_runs_are_at_best_review():
    done, owed = records("p p", s1=CRITICAL)
    assert report_of([done], interrupted=True, **LAX).gate == "REVIEW"
    assert report_of([done], [owed], **LAX).reasons == ("agent: critical case did not pass: s1 (unfinished)",)
    assert report_of([done], [owed]).agents[0].totals.coverage.value == 0.5
    assert report_of(records("p", provenance=FIXTURE), **LAX).gate == "REVIEW"


def test_each_agent_has_its_own_thresholds_and_the_run_gets_the_worst_gate():
    report = report_of(
        records("p f", "old") + records("p f", "new"), min_pass_rate=0.5, agents={"new": {"min_pass_rate": 1}}
    )
    assert [report.gate, *(agent.gate for agent in report.agents)] == ["NO_GO", "GO_CANDIDATE", "NO_GO"]


@pytest.mark.parametrize(
    ("outcomes", "agent", "day", "gate", "state"),
    [
        ("p f", None, 5, "GO_CANDIDATE", "applied"),
        ("p f", None, 6, "NO_GO", "expired"),
        ("p f", "other", 5, "NO_GO", "unused"),
        ("p u", None, 5, "NO_GO", "applied"),
    ],
)
def test_waivers(outcomes, agent, day, gate, state):
    waiver = {"scenario": "s1", "agent": agent, "owner": "team", "reason": "known", "expires": "2030-01-05"}
    report = report_of(records(outcomes), today=date(2030, 1, day), waivers=[waiver])
    assert (report.gate, report.waivers[0].state, report.agents[0].totals.failed) == (gate, state, 1)


def test_trace_findings_reach_the_gate_when_the_policy_limits_them():
    leak = EVIDENCE["p"].model_copy(update={"stderr": "AKIA" + "A" * 16})
    trials = [record(case(), leak)]
    assert [report_of(trials).gate, report_of(trials, max_trace_findings=0).gate] == ["GO_CANDIDATE", "REVIEW"]


def test_a_retry_replaces_an_outage_but_never_a_failure():
    outage = Failure(party=Party.INFRASTRUCTURE, stage="provision", reason="down")
    retry = record(case(), EVIDENCE["p"], attempt=2)
    (row,) = report_of([record(case(), None, failure=outage), retry]).trials
    assert (row.status, row.attempt, row.retries) == ("pass", 2, 1)
    assert report_of([record(case(), EVIDENCE["u"]), retry]).gate == "NO_GO"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(Label), min_size=1, max_size=4))
def test_no_mix_of_labels_is_ever_totalled(labels):
    trials = records("p " * len(labels))
    rows = [row_of(trial) for trial in trials]
    for row, label in zip(rows, labels, strict=True):
        row.provenance = label
    if len(set(labels)) == 1:
        assert total(rows, plan_for(trials).trials).passed == len(labels)
        return
    with pytest.raises(InvalidInputError) as refusal:
        total(rows, plan_for(trials).trials)
    assert all(label in str(refusal.value) for label in labels)
