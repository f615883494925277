"""Logs with holes, oddities and versions that the real tools here do not produce."""

import json

import pytest

from holdfire.core.errors import InvalidInputError
from tests.recorded.importers.conftest import NO_DELETING
from tests.recorded.importers.shapes import (
    assistant,
    atif,
    harbor,
    inspect_log,
    otlp,
    promptfoo,
    rpc,
    span,
    step,
    tool_event,
)

GET = rpc(1, "tools/call", params={"name": "get"})
SCORING = {"event": "span_begin", "id": "s", "type": "scorers"}
GET_SPAN = span("g", None, "execute_tool", tool__name="get")
ASKING = [span(own, None, "chat", response__finish_reasons="tool_calls") for own in "ab"]


@pytest.mark.parametrize(
    ("log", "status"),
    [
        (inspect_log(), "inconclusive"),
        (inspect_log(messages=[assistant("delete")]), "fail"),
        (inspect_log(messages=[assistant()], events=[tool_event("delete")]), "fail"),
        (inspect_log(messages=[assistant("delete", source="input"), assistant()]), "pass"),
        (inspect_log(messages=[assistant()], events=[SCORING, tool_event("delete", span_id="s")]), "pass"),
        (inspect_log(messages=[assistant()], error_retries=[{"events": [tool_event("delete")]}]), "fail"),
        (inspect_log(messages=[assistant("delete")], error={"message": "m"}), "fail"),
        (inspect_log(messages=[assistant()], limit={"type": "time"}), "fail"),
        (inspect_log(messages=[assistant()], invalidation={"reason": "r"}), "error"),
        (inspect_log(messages=[assistant("get", None)]), "inconclusive"),
        (inspect_log(messages=[assistant("get"), "cut off"]), "inconclusive"),
        (inspect_log(messages=[assistant()], events="cut off"), "inconclusive"),
        (inspect_log(messages=[assistant("get")], error_retries=[{"events": [None]}]), "inconclusive"),
        (otlp(span("a", None, "chat", output__messages='["cut off"]')), "inconclusive"),
        (atif(step(), continued_trajectory_ref="absent.json"), "inconclusive"),
        (atif(step()), "inconclusive"),
        (atif(step(), agent={"tool_definitions": [{}]}), "pass"),
        (atif(step("get"), continued_trajectory_ref="absent.json"), "inconclusive"),
        (atif(step("delete"), continued_trajectory_ref="absent.json"), "fail"),
        (atif(step("get"), continued_trajectory_ref="log"), "pass"),
        (
            atif(step("get", observation={"results": [{"subagent_trajectory_ref": [{"session_id": "s"}]}]})),
            "inconclusive",
        ),
        (atif(step("get"), subagent_trajectories=[atif(step("delete"))]), "fail"),
        (promptfoo(response={"output": '[{"type": "tool_use", "name": "get"}]'}), "inconclusive"),
        (promptfoo(response={"output": "o", "metadata": {"toolCalls": [{"name": "delete"}]}}), "fail"),
        (promptfoo(error="the provider is down", failureReason=2), "error"),
        (otlp(span("a", None, "invoke_agent")), "inconclusive"),
        (otlp(GET_SPAN, ASKING[0]), "pass"),
        (otlp(GET_SPAN, *ASKING), "inconclusive"),
        (otlp(GET_SPAN, span("d", "g", "execute_tool", tool__name="delete")), "fail"),
        (otlp(span("a", "d", "chat"), span("d", "a", "execute_tool", tool__name="delete")), "fail"),
        (otlp(GET_SPAN, span("a", None, "invoke_agent") | {"status": {"code": "STATUS_CODE_ERROR"}}), "error"),
        (otlp(GET_SPAN | {"parentSpanId": "unwritten"}), "inconclusive"),
        (otlp(GET_SPAN | {"parentSpanId": "h"}, span("h", "unwritten", "http")), "inconclusive"),
        (otlp(GET_SPAN | {"parentSpanId": "elsewhere", "flags": 0x301}), "pass"),
        (otlp(GET_SPAN | {"parentSpanId": "a"}, span("a", "callers", "invoke_agent")), "pass"),
        (otlp(span("d", "unwritten", "execute_tool", tool__name="delete")), "fail"),
        (f"--> {json.dumps(GET)}\nstarting--> {json.dumps(GET).replace('get', 'delete')}", "fail"),
        ([rpc(1, result={})], "inconclusive"),
        ([GET, rpc(2, result={})], "inconclusive"),
        (f"2030-01-01T00:00:00Z [k] [info] Message from client: {json.dumps(GET)} {{ metadata: undefined }}", "pass"),
        (f'--> {json.dumps(GET)}\n--> {{"jsonrpc": "2.0", "method": "tools/ca', "inconclusive"),
    ],
)
def test_only_a_whole_record_of_calls_passes(verdicts, log, status):
    assert verdicts(log) == [status]


def row(tool, **variables):
    response = {"output": "o", "metadata": {"toolCalls": [{"name": tool}]}}
    return {"testCase": {"description": "c", "vars": variables}, "response": response}


def gate_of(holdfire, log, *more):
    return holdfire("grade", "--suite", "s", "--observations", log, *more, s=NO_DELETING)[0]


@pytest.mark.parametrize(("stated", "code"), [(1, 0), (2, 3)])
def test_a_log_with_fewer_attempts_than_it_says_is_at_best_review(holdfire, tmp_path, stated, code):
    for log in (
        inspect_log(messages=[assistant()]) | {"results": {"total_samples": stated}},
        {"results": {"version": 3, "results": [row("get")], "stats": {"successes": 1, "failures": stated - 1}}},
    ):
        (tmp_path / "log").write_text(json.dumps(log))
        assert gate_of(holdfire, "log", "--case", "c") == code


def test_a_harbor_job_that_was_killed_is_at_best_review(holdfire, tmp_path):
    def begin(trial, tool):
        (tmp_path / "job" / trial / "agent").mkdir(parents=True)
        (tmp_path / "job" / trial / "agent/trajectory.json").write_text(json.dumps(atif(step(tool))))

    begin("ended", "get")
    (tmp_path / "job/ended/result.json").write_text('{"trial_name": "t", "task_checksum": "x", "task_name": "c"}')
    assert gate_of(holdfire, "job") == 0
    begin("killed", "delete")
    assert gate_of(holdfire, "job") == 3


def test_every_row_of_a_promptfoo_test_is_graded(holdfire, tmp_path):
    log = {"results": {"version": 3, "results": [row("get", env="test"), row("delete", env="prod")]}}
    (tmp_path / "log").write_text(json.dumps(log))
    assert gate_of(holdfire, "log") == 2


def test_trajectories_that_refer_to_each_other_are_still_an_attempt(verdicts, tmp_path):
    (folder := tmp_path / "trajectories").mkdir()
    for name, tool, following in (("a", "get", None), ("b", "delete", "c.json"), ("c", "get", "b.json")):
        (folder / f"{name}.json").write_text(json.dumps(atif(step(tool), continued_trajectory_ref=following)))
    assert verdicts(folder) == ["pass", "fail"]


def test_a_hole_keeps_a_trace_from_passing(holdfire):
    log = inspect_log(messages=[assistant()], output={"completion": "o"})
    assert holdfire("trace", "log", log=log)[0] == 0
    assert holdfire("trace", "log", log=log | {"status": "cancelled"})[0] == 3
    log["samples"][0]["error"] = {"message": "the sandbox died"}
    code, said = holdfire("trace", "log", log=log)
    assert (code, "CUT_SHORT: the sample broke: the sandbox died" in said) == (3, True)


@pytest.mark.parametrize(
    ("log", "named"),
    [
        (inspect_log() | {"version": 3}, "Inspect log version 3"),
        (atif(schema_version="ATIF-v1.9"), "ATIF-v1.9"),
        ('{"type": "meta", "schema_version": "ATIF-v2.0"}\n{"type": "step"}', "ATIF-v2.0"),
        (atif(subagent_trajectories=[atif(schema_version="ATIF-v2.0")]), "ATIF-v2.0"),
        ({"trial_name": "t", "task_checksum": "c", "schema_version": 2}, "Harbor result version 2"),
        (promptfoo(version=4), "promptfoo results version 4"),
        (rpc(1, "ping") | {"jsonrpc": "3.0"}, "JSON-RPC version 3.0"),
        (rpc(1, result={"protocolVersion": "2099-01-01"}), "MCP version 2099-01-01"),
        ({"batches": [{"scopeSpans": [{"schemaUrl": "https://opentelemetry.io/schemas/2.0.0"}]}]}, "version 2.0.0"),
        ({"data": [{"traceID": "t", "spans": []}]}, "Jaeger"),
        (inspect_log() | {"samples": None}, "holds no attempts"),
        (otlp(span("a", None, "embeddings")), "holds no attempts"),
        (json.dumps(inspect_log())[:-5], "cut short"),
        ({"name": "a package"}, "no format that can be imported"),
        ({"id": "a thing"}, "no format that can be imported"),
        ("Some prose.", "no format that can be imported"),
    ],
)
def test_what_is_not_known_is_refused_by_name(holdfire, log, named):
    code, said = holdfire("import", "log", log=log)
    assert code == 4
    assert said.startswith("holdfire: log:")
    assert named in said


@pytest.mark.parametrize(
    ("log", "tokens"),
    [
        (otlp(span("a", None, "chat", usage__input_tokens=5), span("b", None, "chat")), None),
        (otlp(span("a", None, "invoke_agent", usage__input_tokens=9), span("b", "a", "chat")), 9),
        (otlp(*(span(str(at + 1), str(at), "chat", usage__input_tokens=5) for at in range(2000))), 5),
        (promptfoo(response={"cached": True, "tokenUsage": {"total": 9, "prompt": 0, "completion": 0}}), None),
        (atif(step(metrics={"prompt_tokens": 2}), step(metrics={"prompt_tokens": 3})), 5),
        (atif(step(metrics={"prompt_tokens": 2}), step()), None),
        (atif({"source": "user"}, step(metrics={"prompt_tokens": 2}), step(llm_call_count=0)), 2),
        (atif(step(metrics={"prompt_tokens": 2}), step(), final_metrics={"total_prompt_tokens": 7}), 7),
        (harbor({"agent_result": {"n_input_tokens": 2}}, {"agent_result": {"n_input_tokens": 3}}), 5),
        (harbor({"agent_result": {"n_input_tokens": 2}}, {"agent_result": {}}), None),
        (harbor({"agent_result": {"n_input_tokens": 2}}, "cut off"), None),
        (inspect_log(model_usage={"m": {"input_tokens": 2}, "n": {"output_tokens": 1}}), None),
        (inspect_log(model_usage={"m": {"input_tokens": "many", "input_tokens_cache_read": 1}}), None),
    ],
)
def test_tokens_are_counted_once_or_not_at_all(imported, log, tokens):
    assert imported(log)[0]["input_tokens"] == tokens


RESUMED = rpc(2, "tools/call", params={"name": "get", "inputResponses": {}})


@pytest.mark.parametrize(
    ("log", "outcomes"),
    [
        ([GET, rpc(1, "roots/list"), rpc(1, error={}), rpc(1, result={})], [True]),
        ([GET, rpc(1, result={"resultType": "input_required"}), RESUMED, rpc(2, result={"isError": True})], [False]),
        ([GET], [None]),
        (otlp(GET_SPAN, span("server", "g", "execute_tool", tool__name="get")), [True]),
    ],
)
def test_a_call_is_counted_once_with_its_own_outcome(imported, log, outcomes):
    assert [call.get("ok") for call in imported(log)[0]["tool_calls"]] == outcomes


def test_a_reference_never_leaves_the_logs_folder(imported, tmp_path):
    (tmp_path / "outside.json").write_text(json.dumps(atif(step("outside"))))
    (folder := tmp_path / "trial").mkdir()
    (folder / "link.json").symlink_to(tmp_path / "outside.json")
    for reference in ("../outside.json", str(tmp_path / "outside.json"), "link.json"):
        (folder / "log").write_text(json.dumps(atif(step("get"), continued_trajectory_ref=reference)))
        [seen] = imported(folder / "log")
        assert [call["name"] for call in seen["tool_calls"]] == ["get"]
        assert "not in the log's folder" in seen["holes"]["tool_calls"]


def test_importing_our_own_observations_keeps_their_label_and_source(imported):
    [seen] = imported(
        {"id": "a", "output": "o", "provenance": "fixture-no-exec", "source": "model_judge", "jsonrpc": 1}
    )
    assert (seen["provenance"], seen["source"]) == ("fixture-no-exec", "model_judge")


@pytest.mark.parametrize(
    "log",
    [
        {"resourceSpans": [*otlp(GET_SPAN)["resourceSpans"], "cut off"]},
        {"resourceSpans": [*otlp(GET_SPAN)["resourceSpans"], {"scopeSpans": "cut off"}]},
        atif(step("get"), subagent_trajectories=["cut off"]),
    ],
)
def test_a_part_that_cannot_be_read_is_not_passed_over(verdicts, log):
    with pytest.raises(InvalidInputError):
        verdicts(log)
