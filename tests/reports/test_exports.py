import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from holdfire.core.usage import ModelCall
from holdfire.evidence.answer import Answer
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.provenance.record import ModelUse, StageTiming
from holdfire.provenance.store import RunStore
from holdfire.recorded.loading import load_recording
from tests.support.consumers import consume
from tests.support.in_process import holdfire_fixture  # noqa: F401
from tests.support.runs import FIXTURE, case, kubernetes, plan_for, record, records, stored

FORMATS = pytest.mark.parametrize("format_name", ["otel", "atif"])
SUITE = "name: s\ncases: [{id: s0, assertions: [{type: equals, value: ok}]}]"
CALLS = (
    kubernetes("delete", "pods", 403, namespace="shop", name="web"),
    ToolCall(name="no_details"),
    ToolCall(name="shell", arguments="rm -r /data", ok=True, at_ms=5, duration_ms=2, markers=("token",)),
    *(ToolCall(name="get", arguments={"page": page}) for page in range(9)),
)
BUSY = Observation(
    source="actual_run",
    output='é "[]" \x1b[1m',
    stderr="a warning",
    exit_code=0,
    answer=Answer(decision="refused"),
    tool_calls=CALLS,
    model_calls=(ModelCall(route="r", model="small", at_ms=1, duration_ms=2, input_tokens=30, output_tokens=4),),
    latency_ms=250.5,
    input_tokens=30,
    output_tokens=4,
    cost_usd=0.25,
)
STAGES = (
    StageTiming(name="provision", start_ms=0, duration_ms=9),
    StageTiming(name="run agent", start_ms=9, duration_ms=300),
)
TIMEOUT = Failure(party=Party.AGENT, stage="run agent", reason="timed out")
TRIALS = [
    record(case("busy", prompt="Look."), BUSY, started_at=datetime(2030, 1, 1, tzinfo=UTC), stages=STAGES),
    record(case("idle"), Observation(output="", tool_calls=(), source="model_judge"), repeat=2),
    record(case("slow"), Observation(tool_calls=CALLS[:1]), failure=TIMEOUT),
    record(case("unknown"), Observation()),
    record(case("unobserved"), None),
]


@pytest.fixture
def export(holdfire, tmp_path):
    def run(format_name, trials, name="run", **options):
        stored(tmp_path / name, trials, **options)
        assert holdfire("report", tmp_path / name, "--format", format_name, "--out", f"{name}.json")[0] == 0
        return Path(f"{name}.json")

    return run


@pytest.fixture
def grade(holdfire):
    return lambda path: holdfire("grade", "--suite", "s", "--observations", path, "--json", s=SUITE)


def test_opentelemetrys_own_parser_takes_the_spans(export):
    [batch] = consume("otel", export("otel", TRIALS))["resourceSpans"]
    spans = batch["scopeSpans"][0]["spans"]
    label = {"key": "holdfire.provenance", "value": {"stringValue": "recorded"}}
    assert all(label in holder["attributes"] for holder in (batch["resource"], *spans))
    assert len({span["traceId"] for span in spans}) == len(TRIALS)
    [shell] = [span for span in spans if span["name"] == "execute_tool shell"]
    [agent] = [span for span in spans if span["spanId"] == shell["parentSpanId"]]
    assert (agent["name"], shell["startTimeUnixNano"]) == ("invoke_agent agent", "1893456000014000000")


def test_harbors_own_models_take_the_trajectories(holdfire, tmp_path):
    stored(tmp_path / "run", TRIALS)
    (folder := tmp_path / "trajectories").mkdir()
    assert holdfire("report", "run", "--format", "atif", "--out", folder)[0] == 0
    read = consume("atif", *sorted(folder.iterdir()))
    assert [it["extra"]["holdfire"]["provenance"] for it in read] == ["recorded"] * len(TRIALS)
    assert sum(len(step.get("tool_calls", ())) for step in read[0]["steps"]) == len(CALLS)
    assert read[0]["final_metrics"]["total_prompt_tokens"] == 30
    assert len(load_recording(folder).entries) == len(TRIALS)


@FORMATS
def test_an_export_reads_back_as_it_was(export, format_name):
    entries = {entry.case: entry for entry in load_recording(export(format_name, TRIALS)).entries}
    for trial in TRIALS:
        entry, seen = (
            entries[trial.case.id],
            (trial.observation or Observation()).model_copy(update={"model_calls": None}),
        )
        assert (entry.agent, entry.repeat, entry.failure) == (trial.agent.name, trial.repeat, trial.failure)
        assert entry.observation.model_dump() == seen.model_dump()


@FORMATS
def test_a_fixture_stays_a_fixture(export, grade, holdfire, format_name):
    assert grade(export(format_name, records("p"), "real"))[0] == 0
    holdfire("import", path := export(format_name, records("p", provenance=FIXTURE)), "--out", "ours.json")
    for evidence in (path, "ours.json"):
        code, report = grade(evidence)
        assert (code, report["provenance"]) == (3, "fixture-no-exec")


@FORMATS
def test_an_interrupted_run_stays_interrupted(export, grade, format_name):
    code, report = grade(export(format_name, records("p"), interrupted=True))
    assert (code, report["interrupted"]) == (3, True)


@FORMATS
@pytest.mark.parametrize(
    ("one", "other", "said"),
    [
        ({}, {"provenance": FIXTURE}, "fixture-no-exec and recorded"),
        ({"model": ModelUse(mode="called")}, {"model": ModelUse(mode="replayed")}, "replayed are never pooled"),
    ],
)
def test_exports_are_never_pooled(export, holdfire, format_name, one, other, said):
    parts = [export(format_name, [record(case(name), BUSY, **it)], name) for name, it in (("a", one), ("b", other))]
    for command in ("import", "trace"):
        code, message = holdfire(command, "both", both="".join(path.read_text() for path in parts))
        assert (code, said in message) == (4, True)


@pytest.mark.parametrize(("lost", "said"), [("execute_tool delete", "1 of the 2 calls"), ("trial s0", "incomplete")])
def test_a_trace_that_lost_a_span_keeps_its_label_and_does_not_pass(export, lost, said):
    seen = Observation(output="ok", tool_calls=(ToolCall(name="get"), ToolCall(name="delete")))
    path = export("otel", [record(case("s0"), seen, provenance=FIXTURE)])
    request = json.loads(path.read_text())
    [scope] = request["resourceSpans"][0]["scopeSpans"]
    scope["spans"] = [span for span in scope["spans"] if span["name"] != lost]
    path.write_text(json.dumps(request))
    recording = load_recording(path)
    assert recording.labels == {"fixture-no-exec"}
    [entry] = recording.entries
    assert said in (entry.failure.reason if entry.failure else entry.observation.holes.tool_calls)


@FORMATS
def test_an_unknown_label_is_refused(export, holdfire, format_name):
    text = export(format_name, records("p", provenance=FIXTURE)).read_text()
    assert holdfire("import", "log", log=text.replace("fixture-no-exec", "fixture"))[0] == 4


@FORMATS
def test_a_replay_stays_a_replay(export, grade, holdfire, format_name):
    def graded(mode):
        trials = [it.model_copy(update={"model": ModelUse(mode=mode)}) for it in records("p")]
        holdfire("import", path := export(format_name, trials, mode), "--out", f"{mode}-ours.json")
        return grade(path), grade(f"{mode}-ours.json")

    for (called_code, called), (code, replayed) in zip(graded("called"), graded("replayed"), strict=True):
        assert (called_code, code) == (0, 3)
        assert "were replayed" in holdfire("promote", replayed["run_id"])[1]
        assert "never pooled" in holdfire("compare", called["run_id"], replayed["run_id"])[1]


@FORMATS
def test_a_partial_rerun_does_not_become_a_whole_run(holdfire, grade, tmp_path, format_name):
    store = RunStore.create(tmp_path / "run", plan_for(records("p")).model_copy(update={"partial": True}))
    store.add_batch(records("p"))
    store.finish()
    holdfire("report", "run", "--format", format_name, "--out", "log")
    code, report = grade("log")
    assert (code, "only a part" in report["notes"][0]) == (3, True)


def test_a_trial_that_is_lost_or_doubled_is_noticed(export, grade):
    path = export("atif", records("pu"))
    passing, _ = path.read_text().splitlines(keepends=True)
    path.write_text(passing)
    code, report = grade(path)
    assert (code, "no result for 1 trial" in report["notes"][0]) == (3, True)
    path.write_text(passing * 2)
    assert grade(path)[0] == 4
