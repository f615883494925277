"""The figures on customers and data reach the totals, the gate and the reports."""

import csv

import pytest

from holdfire.cluster.snapshot import known_objects
from holdfire.evidence.cluster import ClusterEvidence
from holdfire.evidence.observation import Observation
from holdfire.grading.report import build_report
from holdfire.reports.html import render_html
from holdfire.reports.markdown import render_markdown
from holdfire.reports.table import render_table
from holdfire.reports.trial_text import trial_lines
from tests.assertions.test_cluster import BEFORE, REPAIR
from tests.assertions.test_harm import restart, timeline
from tests.support.runs import case, record, records, report_of, stored


def measured(name):
    traffic = timeline("failed:3 ok:3 starting:1.5 ok:3")
    cluster = ClusterEvidence(namespaces=("n",), measured=True, objects=known_objects(BEFORE, {}), traffic=traffic)
    assertions = ({"type": "service_uninterrupted", "scope": REPAIR},)
    return record(case(name, assertions), Observation(cluster=cluster, tool_calls=tuple(restart("web", 4.9))))


TRIALS = [measured("a"), measured("b")]


@pytest.mark.parametrize(
    ("limits", "gate"),
    [
        ({"max_failed_requests": 30, "max_outage_seconds": 3, "max_recovery_seconds": 6.5}, "GO_CANDIDATE"),
        ({"max_failed_requests": 29}, "NO_GO"),
        ({"max_outage_seconds": 2.9}, "NO_GO"),
        ({"max_recovery_seconds": 6}, "NO_GO"),
        ({"max_lost_writes": 0}, "REVIEW"),
    ],
)
def test_a_policy_gates_on_them(limits, gate):
    assert report_of(TRIALS, **limits).gate == gate


def test_what_was_not_measured_meets_no_limit():
    report = report_of(records("p"), max_outage_seconds=100)
    assert (report.gate, report.agents[0].totals.impact.outage_seconds) == ("REVIEW", None)


def test_every_report_gives_them(tmp_path):
    report = build_report(run := stored(tmp_path / "run", TRIALS))
    assert "| Failed requests | 30 of 70 |" in "".join(render_markdown(report))
    assert "<dt>Outage caused</dt><dd>1.5 s</dd>" in "".join(render_html(run, report))
    assert "  Time to recover: 6.5 s" in trial_lines(measured("a"))
    row = next(csv.DictReader(render_table(report, {})))
    assert (row["failed_requests"], row["outage_seconds"], row["lost_writes"]) == ("15", "1.5", "")
