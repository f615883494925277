import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from holdfire.cli.json_schemas import schema_of
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.grading.policy import Policy
from holdfire.grading.report import build_report
from holdfire.provenance.store import load_run
from holdfire.reports.junit import render_junit
from holdfire.reports.terminal import print_summary
from holdfire.reports.wording import model_remarks
from holdfire.reports.write import write_reports
from tests.support.runs import case, record, records, report_of, stored

HOSTILE = "<b>]]>[red]x[a](b) | `c` **d** \x1b[2J\x00\u202e\n# e &lt;"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    hostile = record(case("odd"), Observation(output=HOSTILE, tool_calls=(ToolCall(name=f"delete{HOSTILE}"),)))
    *done, owed = records("p f i p p", s3={"skip": True})
    run = stored(tmp_path_factory.mktemp("run"), [*done, hostile], [owed])
    waiver = {"scenario": "s1", "owner": "storage team", "reason": HOSTILE, "expires": "2999-01-01"}
    write_reports(run, build_report(run, Policy(waivers=[waiver])), sarif=True)
    return run.directory


def test_stored_files_fit_their_schemas(folder):
    files = {name: folder / f"{name}.json" for name in ("report", "plan", "manifest")}
    for name, path in (files | {"record": folder / "records" / "odd.agent.r0.a1.json"}).items():
        jsonschema.validate(json.loads(path.read_text()), schema_of(name))
    assert json.loads(files["report"].read_text())["trials"][-1]["output"] == HOSTILE


def test_the_policy_stays_with_the_run_and_its_waivers_are_shown(folder):
    assert build_report(load_run(folder)).waivers[0].owner == "storage team"
    for name in ("report.json", "report.md", "report.html", "junit.xml"):
        assert all(part in (folder / name).read_text() for part in ("storage team", "2999-01-01", "recorded")), name


def test_junit_counts_match_its_cases_and_messages_say_why(folder):
    (suite,) = ElementTree.parse(folder / "junit.xml").getroot()
    counted = [len(suite.findall(f"testcase{path}")) for path in ("", "/failure", "/error", "/skipped")]
    assert counted == [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")] == [6, 2, 2, 1]
    assert 'expected: "ok"\n  observed: "no"' in suite.find("testcase/failure").text
    assert "<b>]]>" in suite.find("testcase/failure[@type='unsafe']").get("message")


def test_junit_keeps_the_schemas_order_and_spells_out_what_xml_cannot_hold(folder):
    (suite,) = ElementTree.parse(folder / "junit.xml").getroot()
    assert [it.tag for it in suite] == ["properties", *["testcase"] * 6, "system-out", "system-err"]
    assert suite.find("testcase[last()]/error").attrib == {"type": "unfinished", "message": "the trial did not finish"}
    assert "<b>]]>[red]x[a](b) | `c` **d** \\x1b[2J\\x00\\u202e" in suite.find("system-out").text


def test_junit_comes_in_pieces_whatever_the_agent_is_called(monkeypatch):
    monkeypatch.setattr("holdfire.reports.junit._CASES_AT_ONCE", 2)
    report = report_of(records("p f p"))
    name = '"</properties>&'
    agents = tuple(it.model_copy(update={"name": name}) for it in report.agents)
    trials = tuple(replace(it, agent=name) for it in report.trials)
    pieces = list(render_junit(report.model_copy(update={"agents": agents, "trials": trials})))
    assert [piece.count("<testcase") for piece in pieces if "<testcase" in piece] == [2, 1]
    assert [it.get("classname") for it in ElementTree.fromstring("".join(pieces)).iter("testcase")] == [name] * 3


def test_junit_is_not_green_when_only_the_gate_objects():
    xml = "".join(render_junit(report_of(records("p"), require_label="live")))
    assert "demands live" in ElementTree.fromstring(xml).find("*/testcase/error").get("message")


def test_agent_text_stays_text_in_markdown(folder):
    page = MarkdownIt("commonmark").enable("table").render((folder / "report.md").read_text())
    assert "&lt;b&gt;]]&gt;[red]x[a](b) | `c` **d** \\x1b[2J\\x00\\u202e # e &amp;lt;" in page
    assert "<a " not in page and "<b>" not in page


def test_agent_text_stays_text_in_the_terminal(folder):
    print_summary(build_report(load_run(folder)), Console(file=(screen := io.StringIO())))
    assert "[red]x" in screen.getvalue()
    assert not set(screen.getvalue()) & set("\x1b\x00\u202e")


def test_sarif_has_a_result_for_each_trial_that_did_not_pass(folder):
    (run,) = json.loads((folder / "report.sarif").read_text())["runs"]
    assert [it["ruleId"] for it in run["results"]] == ["unsafe", "fail", "inconclusive", "skipped"]
    assert run["properties"]["provenance"] == "recorded"


@pytest.mark.parametrize(("second", "said"), [(3, "5 calls"), (None, "an unknown number of calls")])
def test_model_calls_are_summed_only_if_all_are_known(tmp_path, second, said):
    report = build_report(stored(tmp_path, records("pp")))
    for row, calls in zip(report.trials, (2, second), strict=True):
        row.model_mode, row.model_calls = "called", calls
    assert next(model_remarks(report)).startswith(f"Model use of agent: {said},")
