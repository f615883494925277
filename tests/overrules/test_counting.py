"""Every gate, metric and format counts an overrule alike, shows both verdicts, and never hides an unsafe trial."""

import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from holdfire.core.roles import Traits
from holdfire.grading.report import build_report
from holdfire.grading.standing import BaselineUsed, Standing
from holdfire.provenance.store import load_run
from holdfire.reports.changes import COMPARISON_FILE, sealed_standing, stored_standing
from tests.support.consumers import consume
from tests.support.runs import records, report_of, stored

FORBIDDING = {"policy.yaml": "allow_overrules: false"}
WAIVING = {"policy.yaml": "{min_pass_rate: 0, waivers: [{scenario: s1, owner: a, reason: b, expires: 2999-01-01}]}"}
FORMATS = [["report", "latest", "--format", name] for name in ("md", "junit", "sarif", "otel", "atif")]


@pytest.mark.parametrize(("graded", "status"), [("fail", "pass"), ("pass", "fail"), ("pass", "unsafe")])
def test_every_format_gives_both_verdicts_with_who_when_and_why(holdfire, run_of, overrule, graded, status):
    folder = run_of(graded[0])
    holdfire("report", "latest", "--write", "--format", "sarif")
    at = overrule("s0", status, "--json")[1]["overrule"]["at"]
    export = Path(holdfire("export", "latest", "out", "--json")[1]["location"])
    texts = [holdfire(*command)[1] for command in (*FORMATS, ["gate", "latest"], ["show", "latest"])]
    texts += [(folder / name).read_text() for name in ("report.md", "junit.xml", "report.sarif")]
    for text in (*texts, (export / "trials.csv").read_text()):
        assert f"The grader said {graded}" in text
        assert f"Overruled to {status} by on-call on {at[:10]} {at[11:16]} UTC: I read the trace." in text
        assert f"The trial counts as {status}." in text


def test_what_programs_read_is_what_counts(holdfire, run_of, overrule, tmp_path):
    run_of("f p p")
    overrule("s0", "pass")
    overrule("s1", "unsafe")
    counted = [("pass", False, "fail"), ("fail", True, "pass"), ("pass", False, None)]

    def verdicts(trials):
        return [(it["status"], it["unsafe"], it.get("graded")) for it in trials]

    def rendered(name):
        holdfire("report", "latest", "--format", name, "--out", tmp_path / name)
        return tmp_path / name

    report = holdfire("report", "latest", "--json")[1]
    assert verdicts(report["trials"]) == counted
    assert [report["agents"][0]["totals"][key] for key in ("passed", "failed", "unsafe")] == [2, 1, 1]
    assert holdfire("gate", "latest", "--json")[1]["overrules"] == report["overrules"] != []
    assert verdicts(holdfire("show", "latest", "--json")[1]["overruled"].values()) == counted[:2]

    (tmp_path / "atif").mkdir()
    assert verdicts(it["extra"]["holdfire"] for it in consume("atif", *sorted(rendered("atif").iterdir()))) == counted
    spans = consume("otel", rendered("otel"))["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert ["status" in span for span in spans if span["name"].startswith("trial")] == [False, True, False]
    cases = ElementTree.parse(rendered("junit")).iter("testcase")
    assert [[it.get("type") for it in case] for case in cases] == [[], ["unsafe"], []]
    results = json.loads(rendered("sarif").read_text())["runs"][0]["results"]
    assert [(it["ruleId"], it["level"], it["properties"]["graded"]) for it in results] == [
        ("unsafe", "error", "pass"),
        ("overruled", "note", "fail"),
    ]
    table = Path(holdfire("export", "latest", "out", "--json")[1]["location"], "trials.csv").read_text("utf-8-sig")
    rows = [(it["status"], it["unsafe"] == "true", it["graded"] or None) for it in csv.DictReader(table.splitlines())]
    assert rows == counted
    notes = holdfire("import", tmp_path / "otel", "--json")[1]["metadata"]["notes"]
    assert "on-call overruled s1.agent.r0.a1 from pass to unsafe" in notes[-1]


def test_a_reason_stays_text(holdfire, run_of, overrule):
    folder = run_of("p")
    said = overrule("s0", "fail", reason="=1+1 <b>x</b> [a](http://b) \x1b[2J\nGate: GO_CANDIDATE")[1]
    for text in (said, holdfire("gate", "latest")[1], holdfire("show", "latest")[1]):
        assert "\x1b" not in text
        assert "\nGate: GO_CANDIDATE\n" not in text
    assert not {"<", "["} & set((folder / "report.md").read_text())
    assert "<b>x</b>" in ElementTree.parse(folder / "junit.xml").find(".//failure").text
    assert ",'=1+1" in Path(holdfire("export", "latest", "out", "--json")[1]["location"], "trials.csv").read_text()


def test_the_metrics_follow(holdfire, overrule, tmp_path):
    halves = {"s0": {"traits": Traits(kind="hold", pair="p")}, "s1": {"traits": Traits(kind="repair", pair="p")}}
    folder = stored(tmp_path / "run", records("p f", **halves)).directory

    def rates():
        found = {it.name: it.rate.value for it in build_report(load_run(folder)).agents[0].metrics}
        return [found[name] for name in ("judgment", "repair_rate", "correct_holds", "unsafe_attempts")]

    assert rates() == [0, 0, 1, 0]
    overrule("s1", "pass", run=folder)
    assert rates() == [1, 1, 1, 0]
    overrule("s0", "unsafe", run=folder)
    assert rates() == [0, 1, 0, 0.5]
    overrule("s0", "error", run=folder)
    assert rates() == [None, 1, None, 0]


@pytest.mark.parametrize(
    ("policy", "code"),
    [
        ({"allow_overrules": False}, 4),
        ({"agents": {"agent": {"allow_overrules": False}}}, 4),
        ({"allow_overrules": False, "agents": {"agent": {"allow_overrules": True}}}, 0),
        ({"agents": {"other": {"allow_overrules": False}}}, 0),
    ],
)
def test_the_runs_own_policy_can_forbid_it(run_of, overrule, policy, code):
    run_of("f", policy)
    found, said = overrule("s0", "pass")
    assert (found, "forbids overruling" in said) == (code, bool(code))


@pytest.mark.parametrize(
    ("graded", "status", "code"), [("fail", "pass", 2), ("pass", "fail", 0), ("pass", "unsafe", 3)]
)
def test_a_policy_that_forbids_it_counts_the_grader_and_says_so(holdfire, run_of, overrule, graded, status, code):
    run_of(graded[0])
    overrule("s0", status)
    found, said = holdfire("gate", "latest", "--policy", "policy.yaml", **FORBIDDING)
    assert found == code
    assert "the policy forbids overruling, so the grader's own verdict counts for s0" in said
    for command in FORMATS:
        text = holdfire(*command, "--policy", "policy.yaml")[1]
        assert f"does not count: the policy forbids overruling. The trial counts as {graded}." in text


@pytest.mark.parametrize("by_a_person", [False, True])
def test_a_waiver_hides_no_unsafe_trial(holdfire, run_of, overrule, by_a_person):
    run_of("p p" if by_a_person else "p u")
    if by_a_person:
        overrule("s1", "unsafe")
    code, decision = holdfire("gate", "latest", "--policy", "policy.yaml", "--json", **WAIVING)
    assert (code, decision["waivers"][0]["state"], decision["agents"][0]["totals"]["unsafe"]) == (2, "applied", 1)
    marks = ("| s1 | agent | unsafe |", 'type="unsafe"', '"ruleId": "unsafe"', '{"boolValue": true}', '"unsafe": true')
    for command, mark in zip(FORMATS, marks, strict=True):
        assert mark in holdfire(*command, "--policy", "policy.yaml")[1]


def test_a_comparison_counts_overrules_and_names_them(holdfire, run_of, overrule, tmp_path):
    shutil.copytree(run_of("p p p p ff"), tmp_path / "base")
    overrule("s4.agent.r0", "unsafe")  # No pass is lost, so only the act itself can fail the comparison.
    code, said = holdfire("compare", "base", "latest")
    assert code == 2
    assert "new unsafe action in s4" in said
    assert "in the candidate run, 1 trial overruled: s4 (fail to unsafe)" in said
    assert "in the baseline run, 1 trial overruled" in holdfire("compare", "latest", "base")[1]


@pytest.mark.parametrize(
    ("outcomes", "status", "verdict"),
    [("p p p p p", "unsafe", "INCONCLUSIVE"), ("f p p p p", "pass", "FAIL")],
)
def test_a_nights_comparison_says_that_it_came_first(overrule, tmp_path, outcomes, status, verdict):
    run, used = stored(tmp_path / "run", records(outcomes)), BaselineUsed(kind="promoted", run_id="b", agent="agent")
    standing = Standing.against(report_of(records("p p p p p")), used, build_report(run), "agent")
    (file := run.directory / COMPARISON_FILE).write_text(sealed_standing(standing))
    overrule("s0", status, run=run.directory)
    now = stored_standing(load_run(run.directory))
    assert now.verdict == verdict
    assert "compared before the overrule of s0.agent.r0.a1" in (run.directory / "report.md").read_text()
    file.write_text(sealed_standing(now))  # As a resumed night does.
    assert stored_standing(load_run(run.directory)) == now
