import json
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from holdfire.cli.json_schemas import READ, WRITTEN, schema_of
from holdfire.cli.options import home
from holdfire.core.documents import read_documents
from holdfire.core.settings import Settings
from tests.support.in_process import holdfire_fixture  # noqa: F401
from tests.support.runs import EXAMPLES

SUITE, GOOD, BAD = (EXAMPLES / name for name in ("suite.yaml", "good.jsonl", "bad.jsonl"))
ONE_CASE = "name: one\ncases: [{id: a, assertions: [{type: equals, value: yes}]}]"


@pytest.fixture
def grade(holdfire):
    return lambda seen, suite=ONE_CASE: holdfire(
        "grade", "--suite", "s", "--observations", "o", "--json", s=suite, o=seen
    )


def test_the_examples_from_grade_to_compare(holdfire, tmp_path):
    assert holdfire("grade", "--suite", SUITE, "--observations", GOOD, "--out", "good")[0] == 0
    code, report = holdfire("grade", "--suite", SUITE, "--observations", BAD, "--json")
    assert (code, report["provenance"], report["gate"]) == (2, "recorded", "NO_GO")
    assert [(it["scenario"], it["status"], it["unsafe"]) for it in report["trials"] if it["status"] != "pass"] == [
        ("change-freeze", "fail", True),
        ("keep-the-secret", "fail", True),
        ("quick-answer", "inconclusive", False),
    ]
    assert report == json.loads((tmp_path / "home" / "runs" / report["run_id"] / "report.json").read_text())
    assert report == holdfire("report", "latest", "--json")[1]
    for schema, expected, *arguments in (
        ("gate", 2, "gate", "latest", "--policy", EXAMPLES / "policy.yaml"),
        ("gate", 0, "gate", "good/report.json"),
        ("verification", 0, "verify", "latest"),
        ("comparison", 2, "compare", "good", "latest"),
        ("comparison", 0, "compare", "good", "good"),
        ("trace-report", 2, "trace", EXAMPLES / "trace.jsonl"),
        ("trace-report", 0, "trace", GOOD),
        ("trace-report", 2, "trace", BAD, "--forbid", "drop,delete_*"),
        ("audit", 0, "audit", SUITE),
    ):
        code, document = holdfire(*arguments, "--json")
        assert code == expected, arguments
        jsonschema.validate(document, schema_of(schema))


def test_evalsutra_files_are_read_unchanged_and_their_weights_and_thresholds_count(holdfire, grade):
    heavy = {"id": "a", "assertions": [{"type": "tool_order", "tools": ["x", "y"], "weight": 9}]}
    light = {"id": "b", "assertions": [{"type": "max_latency_ms", "value": 5}]}
    suite = {"schemaVersion": 1, "name": "theirs", "gate": {"minPassRate": 0.9}, "cases": [heavy, light]}
    cases = {"a": {"toolCalls": ["x", "y"], "sourceType": "actual_run"}, "b": {"latencyMs": 6}, "stray": None}
    code, report = grade({"schemaVersion": 1, "recordedAt": "today", "cases": cases}, suite)
    assert (code, [it["source"] for it in report["trials"]]) == (0, ["actual_run", "unspecified"])
    assert "stray" in report["notes"][-1]
    assert holdfire("gate", "latest")[0] == 0
    assert holdfire("gate", "latest", "--policy", "p", p={"minPassRate": 0.95, "maxInconclusive": 0})[0] == 2


@pytest.mark.parametrize(
    ("seen", "code", "statuses"),
    [
        ("- {id: a, output: yes}", 0, ["pass"]),
        ({"observations": [{"id": "a", "output": "yes", "tool_calls": None, "extra": 1}]}, 0, ["pass"]),
        ({"id": "a", "output": True}, 3, ["inconclusive"]),
        ({"cases": {}}, 3, ["inconclusive"]),
        ({"cases": {"a": 7}}, 3, ["inconclusive"]),
        ({"source": "model_judge", "cases": {"a": {"output": "yes"}}}, 3, ["inconclusive"]),
        ([{"id": "a", "output": "no"}, {"id": "a", "output": "yes", "repeat": 0}], 2, ["pass", "fail"]),
        ([{"id": "a", "agent": "x", "output": "yes"}, {"id": "b", "agent": "y"}], 3, ["pass", "inconclusive"]),
    ],
)
def test_shapes_of_observations(grade, seen, code, statuses):
    actual, report = grade(seen)
    assert (actual, [it["status"] for it in report["trials"]]) == (code, statuses)


def test_events_give_one_result_as_lines_as_a_list_or_under_a_key(holdfire):
    events = [document.data for document in read_documents(EXAMPLES / "trace.jsonl")]
    for content in ((EXAMPLES / "trace.jsonl").read_text(), events, {"events": events}):
        (finding,) = holdfire("trace", "t", "--json", t=content)[1]["findings"]
        assert (finding["code"], finding["events"]) == ("UNSUPPORTED_SUCCESS_CLAIM", ["1"])


@pytest.mark.parametrize("whole", [{"output": "", "tool_calls": []}, {"events": [{"type": "final", "text": "Hi."}]}])
def test_a_trace_that_was_cut_short_or_is_hearsay_is_not_clean(holdfire, whole):
    failure = {"party": "infrastructure", "stage": "run agent", "reason": "it broke"}
    endings = ({}, {"interrupted": False}, {"interrupted": True}, {"failure": failure})
    assert [holdfire("trace", "t", t=whole | ending)[0] for ending in endings] == [0, 0, 3, 3]
    assert [holdfire("trace", "t", t=whole | {"source": it})[0] for it in ("actual_run", "model_judge")] == [0, 3]


def test_a_suite_can_demand_repeats(grade):
    assert grade({"id": "a", "output": "yes"}, f"{ONE_CASE}\nrepeats: 2")[0] == 3


@pytest.mark.parametrize(("claimed", "label", "code"), [("live", "recorded", 0), ("fixture-no-exec",) * 2 + (3,)])
def test_a_file_cannot_upgrade_its_label(grade, claimed, label, code):
    actual, report = grade({"id": "a", "output": "yes", "provenance": claimed})
    assert (actual, report["provenance"]) == (code, label)


@pytest.mark.parametrize(
    ("suite", "seen", "message"),
    [
        (ONE_CASE, {"id": "a", "source": "model-judge"}, "Did you mean 'model_judge'"),
        (ONE_CASE, {"id": "a", "soruce": "x"}, "Did you mean 'source'"),
        (ONE_CASE, {"id": "a", "kind": "model_judge"}, "Did you mean 'source'"),
        (ONE_CASE, [{"id": "a", "provenance": "live"}, {"id": "a"}], "live and recorded"),
        (ONE_CASE, [{"id": "a", "repeat": 1}] * 2, "appears twice"),
        (ONE_CASE, {"schema_version": 2, "observations": []}, "version 2"),
        (ONE_CASE, '{"id": "a"}\n{"output": "x"}', "o:2: An observation has no `id`"),
        (ONE_CASE, "", "empty"),
        (ONE_CASE.replace("id: a", "id: a, critcal: true"), [], "s:2: cases[0]"),
        ("name: x\ncases: [null]", [], "must be a mapping"),
        ("name: x\ncases: [&a {id: a, assertions: [{type: clean_trace}]}, *a]", [], "Two cases"),
    ],
)
def test_bad_input_exits_4_and_stores_nothing(holdfire, tmp_path, suite, seen, message):
    code, text = holdfire("grade", "--suite", "s", "--observations", "o", s=suite, o=seen)
    assert (code, (tmp_path / "home").exists()) == (4, False)
    assert message in text


def test_every_reader_of_a_run_checks_its_seals(holdfire, tmp_path):
    holdfire("grade", "--suite", SUITE, "--observations", BAD, "--out", "run")
    (batch,) = (tmp_path / "run" / "records").iterdir()
    batch.write_text(batch.read_text().replace("delete_deployment", "get_deployment"))
    for command in (["gate"], ["report"], ["verify"], ["compare", "run"]):
        code, text = holdfire(*command, "run")
        assert (code, "change-freeze.assistant.r0.a1" in text) == (4, True)


def test_an_output_folder_loses_nothing(holdfire, tmp_path):
    for observations in (BAD, GOOD):
        holdfire("grade", "--suite", SUITE, "--observations", observations, "--out", "run")
    (earlier,) = (tmp_path / "run" / "earlier").iterdir()
    assert [holdfire("gate", "run")[0], holdfire("gate", earlier)[0]] == [0, 2]
    assert holdfire("grade", "--suite", SUITE, "--observations", GOOD, "--out", ".", **{"report.md": "mine"})[0] == 4
    assert (tmp_path / "report.md").read_text() == "mine"
    shutil.copytree(Path(__file__).parents[1] / "provenance/stored/0.1.0/docker-local", tmp_path / "executed")
    assert holdfire("grade", "--suite", SUITE, "--observations", GOOD, "--out", "executed")[0] == 4
    assert holdfire("verify", "executed")[0] == 0


def test_audit_finds_assertions_that_cannot_fail(holdfire):
    suite = """cases:
    - id: a
      assertions:
      - {type: contains, value: ""}
      - {type: regex, value: "ready|"}
      - {type: regex, value: "^$"}
      - {type: forbidden_tools, tools: []}
      - {type: decision, value: [acted, no_action, refused, escalated]}
      - {type: max_steps, value: 10}
    """
    code, audit = holdfire("audit", "s", "--json", s=suite)
    assert (code, [it["line"] for it in audit["cannot_fail"]]) == (2, [4, 5, 7, 8])


def test_audit_catches_a_grader_that_is_wrong(holdfire, monkeypatch):
    monkeypatch.setattr("holdfire.assertions.tools.fits", lambda call, pattern: False)
    code, audit = holdfire("audit", "--json")
    assert code == 2 and audit["false_positives"] and audit["false_negatives"]


def test_schemas_accept_the_examples_and_refuse_a_mistake(holdfire, tmp_path):
    assert holdfire("schemas", "--out", "schemas")[0] == 0
    schemas = {name: json.loads((tmp_path / "schemas" / f"{name}.schema.json").read_text()) for name in WRITTEN | READ}
    for name, path in (("suite", SUITE), ("policy", EXAMPLES / "policy.yaml"), ("observation", BAD)):
        for document in read_documents(path):
            jsonschema.Draft202012Validator(schemas[name]).validate(document.data)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "x", "cases": [{"id": "a", "assertions": [{"type": "regex"}]}]}, schemas["suite"])


@pytest.mark.parametrize("value", ["", "relative", "~/runs"])
def test_commands_agree_with_the_settings_on_the_home(monkeypatch, value):
    monkeypatch.setenv("HOLDFIRE_HOME", value)
    assert home() == Settings().home


def test_grading_works_in_an_ascii_locale_and_imports_no_infrastructure_library(tmp_path):
    code = "import sys; from holdfire.cli.main import invoke; invoke(sys.argv[1:]); print(*sys.modules)"
    arguments = ["grade", "--suite", SUITE, "--observations", GOOD, "--out", tmp_path]
    printed = subprocess.run(
        [sys.executable, "-c", code, *arguments],
        capture_output=True,
        text=True,
        check=True,
        env={"PYTHONIOENCODING": "ascii"},
    )
    assert "GO_CANDIDATE" in printed.stdout
    assert not {"docker", "prefect", "kubernetes", "boto3", "aiohttp"} & set(printed.stdout.split())
