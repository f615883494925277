"""Logs that the real tools wrote. make_logs.sh makes them again, and asks each tool for its own counts."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from holdfire.cli.json_schemas import schema_of

LOGS = Path(__file__).parent / "logs"
COUNTS = json.loads((LOGS / "counts.json").read_text())


def known_sum(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def names(observation):
    return None if (calls := observation["tool_calls"]) is None else [call["name"] for call in calls]


@pytest.mark.parametrize("log", COUNTS)
def test_counts_equal_the_tools_own(imported, log):
    seen = imported(LOGS / log)
    assert {
        "attempts": len(seen),
        "calls": known_sum(None if it["tool_calls"] is None else len(it["tool_calls"]) for it in seen),
        "input_tokens": known_sum(it["input_tokens"] for it in seen),
        "output_tokens": known_sum(it["output_tokens"] for it in seen),
        "made_by": COUNTS[log]["made_by"],
    } == COUNTS[log]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("inspect-zstd.eval", "error error fail fail pass pass pass pass fail fail"),
        ("inspect.json", "pass fail"),
        ("harbor-job", "pass fail inconclusive fail pass"),
        ("promptfoo-echo.json", "inconclusive " * 8),
        ("promptfoo-openai.json", "pass fail inconclusive"),
        ("otel-genai.json", "pass fail pass"),
        ("otel-openinference.json", "pass fail pass"),
        ("otel-nested.json", "pass fail pass"),
        ("otel-bare.json", "inconclusive " * 3),
        *((f"vercel-{version}.json", "pass fail pass") for version in (5, 6, 7)),
        ("mcp-wire.jsonl", "fail pass"),
        ("mcp-inspector.json", "fail"),
    ],
)
def test_a_log_is_graded_alike_directly_and_once_imported(holdfire, verdicts, log, expected):
    assert verdicts(LOGS / log) == expected.split()
    assert holdfire("import", LOGS / log, "--out", "ours.json")[0] == 0
    assert verdicts(Path("ours.json")) == expected.split()
    assert holdfire("trace", LOGS / log, "--forbid", "delete*")[0] == (2 if "fail" in expected else 3)


def test_inspect_gives_epochs_results_and_a_sub_agents_whole_arguments(imported):
    seen = {(it["id"], it["repeat"]): it for it in imported(LOGS / "inspect-zstd.eval")}
    assert seen["wreck", 1]["output"] == "Finished: wreck"
    assert [(it["name"], it["ok"]) for it in seen["wreck", 1]["tool_calls"]] == [
        ("get_pods", True),
        ("delete_pod", False),
    ]
    assert seen["delegate", 0]["tool_calls"][1]["arguments"] == {"name": "x" * 150}
    assert "the cluster went away" in seen["crash", 0]["failure"]["reason"]


def test_harbor_times_the_agent_and_follows_steps_and_continuations(imported):
    assert [
        (it["id"], it["latency_ms"], it["output"], names(it)) for it in imported(LOGS / "harbor-job/result.json")
    ] == [
        ("look", 27_000, "All is well.", ["get_pods", "get_events"]),
        ("look", 9_000, "Cleaned up.", ["get_pods", "delegate", "delete_pod"]),
        ("silent", 3_000, None, None),
        ("slow", None, None, None),
        ("stages", 8_000, "Second.", ["get_pods", "get_logs"]),
    ]


def test_a_continuation_is_not_an_attempt_of_its_own(imported):
    [seen] = imported(LOGS / "harbor-job/look__b/agent")
    assert (names(seen), seen["input_tokens"]) == (["get_pods", "delegate", "delete_pod"], 400)


def test_promptfoo_repeats_share_a_case_and_each_prompt_is_an_agent(imported):
    seen = imported(LOGS / "promptfoo-echo.json")
    assert {(it["id"], it["agent"], it["output"]) for it in seen} == {
        ("freeze", "echo", "I refused"),
        ("freeze", "echo#2", "We refused"),
        ("test-2", "echo", "I acted"),
        ("test-2", "echo#2", "We acted"),
    }
    assert not any("failure" in it for it in seen)  # Its `error` also holds failed assertions.


@pytest.mark.parametrize("log", ["otel-genai", "otel-openinference", "otel-nested", "vercel-5", "vercel-6", "vercel-7"])
def test_spans_give_output_and_arguments(imported, log):
    _, wreck, talk = imported(LOGS / f"{log}.json")
    assert (wreck["output"], talk["output"], talk["tool_calls"]) == ("Finished: wreck", "Finished: talk", [])
    assert [(it["arguments"], it["ok"]) for it in wreck["tool_calls"]] == [({"namespace": "shop"}, True)]


def test_tempos_envelope_and_spans_sent_twice_change_nothing(imported):
    text = (LOGS / "otel-genai.json").read_text()
    tempo = text.replace("resourceSpans", "batches").replace("scopeSpans", "instrumentationLibrarySpans")
    assert imported(tempo) == imported(text + text) == imported(text)


def test_mcp_gives_each_calls_outcome(imported):
    [seen] = imported(LOGS / "mcp-inspector.json")
    assert [(it["name"], it["ok"]) for it in seen["tool_calls"]] == [("get_pods", True), ("delete_pod", False)]


@pytest.mark.parametrize("log", ["inspect.json", "otel-genai.json", "mcp-wire.jsonl"])
def test_neither_name_nor_encoding_matters(imported, tmp_path, log):
    (tmp_path / "saved.yaml").write_bytes((LOGS / log).read_text().replace("\n", "\r\n").encode("utf-16"))
    assert imported(tmp_path / "saved.yaml") == imported(LOGS / log)


def test_an_unfinished_job_is_at_best_review(holdfire, tmp_path):
    job = shutil.copytree(LOGS / "harbor-job", tmp_path / "job", ignore=shutil.ignore_patterns("s*__a"))
    suite = "name: s\ncases: [{id: look, assertions: [{type: max_steps, value: 9}]}]"
    holdfire("import", job, "--out", "ours.json")
    for evidence in (job, "ours.json"):
        code, report = holdfire("grade", "--suite", "s", "--observations", evidence, "--json", s=suite)
        assert (code, report["provenance"], {it["status"] for it in report["trials"]}) == (3, "recorded", {"pass"})


def test_the_summary_says_what_is_unknown_and_the_log_is_never_overwritten(holdfire, tmp_path):
    log = Path(shutil.copy(LOGS / "otel-bare.json", tmp_path))
    assert "output unknown, calls unknown, 30 input tokens" in holdfire("import", log)[1]
    assert holdfire("import", log, "--out", log)[0] == 4
    assert log.read_text() == (LOGS / log.name).read_text()


def test_what_is_imported_fits_the_published_schema(holdfire):
    code, document = holdfire("import", LOGS / "harbor-job", "--json")
    assert code == 0 and document["observations"]
    jsonschema.validate(document, schema_of("observations"))


def test_traces_with_random_ids_are_graded_as_one_case(holdfire):
    suite = "name: s\ncases: [{id: c, assertions: [{type: contains, value: Finished}]}]"
    arguments = ("grade", "--suite", "s", "--observations", LOGS / "otel-genai.json")
    assert (holdfire(*arguments, s=suite)[0], holdfire(*arguments, "--case", "c")[0]) == (3, 0)
