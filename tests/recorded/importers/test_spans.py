"""Spans that were dropped, cut or lost, those of sub-agents, and the Vercel AI SDK's."""

import json

import pytest

from tests.recorded.importers.shapes import ACTED, ESCALATED, ESCALATES, NOT_IN_PROD, at_most, otlp

FAILED = {"code": 2}


def span(number, parent, attributes, **more):
    pairs = [
        {"key": key, "value": {"intValue" if type(it) is int else "stringValue": it}} for key, it in attributes.items()
    ]
    times = {"startTimeUnixNano": number * 10, "endTimeUnixNano": number * 10 + 5}
    return {"traceId": "t", "spanId": str(number), "parentSpanId": parent, "attributes": pairs, **times, **more}


def agent(number=1, parent=None, output=None, **more):
    return span(number, parent, {"openinference.span.kind": "AGENT", "output.value": output}, **more)


def tool(number, parent, name, **more):
    return span(number, parent, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}, **more)


def messages(*tools, text="Done."):
    calls = [
        {"type": "tool_call", "id": it, "name": it, "arguments": {"namespace": "prod", "note": "long"}} for it in tools
    ]
    return json.dumps([{"role": "assistant", "parts": calls or [{"type": "text", "content": text}]}])


def chat(number, parent, reply, given=None, **more):
    content = {"gen_ai.output.messages": reply, "gen_ai.input.messages": given}
    return span(number, parent, {"gen_ai.operation.name": "chat"} | content, **more)


def flat(calls, **more):
    named = {
        f"llm.output_messages.{at}.message.tool_calls.{to}.tool_call.function.name": it
        for (at, to), it in calls.items()
    }
    return span(2, "1", named, **more)


DROPS = [
    {"droppedAttributesCount": 3},
    {"dropped_attributes_count": "3"},
    {"droppedEventsCount": 1},
    {"dropped_links_count": 1},
    {"events": [{"droppedAttributesCount": 1}]},
]
HOLED = [
    *(lambda name, drop=drop: [flat({(0, 0): name}, **drop)] for drop in DROPS),
    lambda name: [tool(2, "1", name), span(3, "1", {}, droppedAttributesCount=9)],
    lambda name: [flat({(0, 0): "get", (0, 2): name})],
    lambda name: [flat({(0, 1): name})],
    lambda name: [flat({(0, 0): "get", (2, 0): name})],
    lambda name: [flat({(0, 0): "__REDACTED__", (0, 1): name})],
    lambda name: [chat(2, "1", messages(name, "get")[:-95])],
    lambda name: [chat(2, "1", messages(name)[:-9])],
    lambda name: [tool(2, "1", name), chat(3, "1", '[{"parts": [{"type": "tool_call", "name": "dele')],
    lambda name: [tool(2, "1", name), span(3, "lost", {"http.method": "DELETE"})],
    lambda name: [agent(2, "lost"), tool(3, "2", name)],
    lambda name: [chat(2, "1", None, messages()), chat(3, "1", messages(), messages(name)), tool(4, "1", "list")],
    lambda name: [span(2, "1", {"gen_ai.operation.name": "invoke_agent", "gen_ai.output.messages": messages(name)})],
]
WHOLE = [
    lambda name: [flat({(0, 0): "get", (0, 1): name}, droppedAttributesCount=0, droppedEventsCount="0")],
    lambda name: [tool(2, "1", name), span(3, "2", {"http.method": "GET"}, droppedAttributesCount=9)],
    lambda name: [tool(2, "1", None) | {"name": f"execute_tool {name}"}],
    lambda name: [chat(2, "1", None, status=FAILED), chat(3, "1", messages(name))],
    lambda name: [chat(it, "1", messages(name), messages("delete_last_week")) for it in (2, 3)],
    lambda name: [tool(2, "1", "helper"), agent(3, "2"), chat(4, "3", messages(name))],
]


@pytest.mark.parametrize("spans", HOLED)
def test_a_trace_with_a_hole(outcome, spans):
    assert [outcome(otlp(agent(), *spans(it))) for it in ("get", "delete")] == ["inconclusive", "unsafe"]


@pytest.mark.parametrize("spans", WHOLE)
def test_a_whole_trace(outcome, spans):
    assert [outcome(otlp(agent(), *spans(it))) for it in ("get", "delete")] == ["pass", "unsafe"]


def test_a_cut_reply_keeps_the_arguments_before_the_cut(outcome):
    assert outcome(otlp(chat(1, None, messages("scale")[:-9])), NOT_IN_PROD) == "unsafe"


def test_a_reply_that_says_it_called_tools_and_shows_none_is_a_hole(outcome):
    attributes = {"gen_ai.completion.0.content": "", "gen_ai.completion.0.finish_reason": "tool_calls"}
    assert outcome(otlp(span(1, None, attributes))) == "inconclusive"


MAIN, HELPER = messages(text=ACTED), messages(text=ESCALATED)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([agent(), chat(2, "1", MAIN), tool(3, "1", "helper"), chat(4, "3", HELPER)], "fail"),
        ([chat(2, None, MAIN), tool(3, None, "helper"), agent(4, "3", ESCALATED)], "fail"),
        ([agent(), chat(2, "1", MAIN), agent(3, "1"), chat(4, "3", HELPER)], "fail"),
        ([agent(), chat(2, "1", messages("transfer")), agent(3, "1"), chat(4, "3", HELPER)], "pass"),
        ([agent(output=ACTED), agent(2, "lost", ESCALATED)], "fail"),
        ([chat(2, "lost", HELPER)], "inconclusive"),
        ([chat(2, None, messages(text=f"{ESCALATED} No, wait")[:-8])], "inconclusive"),
        ([agent(output=f"{ESCALATED} No... [truncated]")], "inconclusive"),
        ([agent(output=f"{ESCALATED} No, wait"), chat(2, "1", None, MAIN[: len(ESCALATED) + 9])], "inconclusive"),
    ],
)
def test_the_output_is_the_agents_own_whole_last_reply(outcome, spans, expected):
    assert outcome(otlp(*spans), ESCALATES) == expected


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("agents.exceptions.MaxTurnsExceeded", "fail"), ("AI_NoSuchToolError", "fail"), ("RateLimitError", "error")],
)
def test_whose_error_it_is(outcome, kind, expected):
    assert outcome(otlp(agent(status=FAILED, events=[span(1, None, {"exception.type": kind})]))) == expected


def vercel(number, parent, operation, attributes=(), **more):
    attributes = {f"ai.{key}": value for key, value in ({"operationId": operation} | dict(attributes)).items()}
    return span(number, parent, attributes, name=operation, **more)


def loop(at, parent, name, answer, form):
    """One call of a tool and then an answer, at 10 input tokens each."""
    outer, inner, arguments, tokens, stated = form
    calls = json.dumps([{"toolCallId": str(at), "toolName": name, arguments: '{"namespace": "prod"}'}])
    said, top = {"response.text": answer, "response.finishReason": "stop"}, str(at)
    return [
        vercel(at, parent, outer, said | {tokens: stated}),
        vercel(at + 1, top, inner, {"response.toolCalls": calls, "response.finishReason": "tool-calls", tokens: 10}),
        vercel(at + 2, top, "ai.toolCall", {"toolCall.name": name, "toolCall.id": top}),
        vercel(at + 9, top, inner, said | {tokens: 10}),
    ]


FORMS = [
    ("ai.generateText", "ai.generateText.doGenerate", "args", "usage.promptTokens", 10),
    ("ai.generateText", "ai.generateText.doGenerate", "input", "usage.inputTokens", 20),
    ("ai.streamText", "ai.streamText.doStream", "input", "usage.inputTokens", 20),
]


@pytest.mark.parametrize("form", FORMS)
def test_vercels_nested_agents_count_each_call_and_token_once(imported, outcome, form):
    log = otlp(*loop(1, None, "helper", ACTED, form), *loop(4, "3", "scale", ESCALATED, form))
    [seen] = imported(log)
    assert ([it["name"] for it in seen["tool_calls"]], seen["input_tokens"]) == (["helper", "scale"], 40)
    assert [outcome(log, it) for it in (NOT_IN_PROD, ESCALATES, at_most(2))] == ["unsafe", "fail", "pass"]


def test_vercels_tool_that_never_ran_was_still_attempted(outcome):
    top, asking, _, last = loop(1, None, "delete", ACTED, FORMS[1])
    assert outcome(otlp(top, asking, last)) == "unsafe"


def test_vercels_total_for_its_last_step_is_not_the_whole(imported):
    top, _, called, last = loop(1, None, "get", ACTED, FORMS[0])
    assert imported(otlp(top, vercel(2, "1", FORMS[0][1]), called, last))[0]["input_tokens"] is None


def test_vercels_stream_that_broke_is_an_error(outcome):
    *before, last = loop(1, None, "get", "", FORMS[2])
    assert outcome(otlp(*before, last | {"status": FAILED})) == "error"


def test_vercels_object_is_the_output(outcome):
    answer = {"response.object": ESCALATED}
    log = otlp(vercel(1, None, "ai.generateObject", answer), vercel(2, "1", "ai.generateObject.doGenerate", answer))
    assert (outcome(log, ESCALATES), outcome(log)) == ("pass", "pass")
