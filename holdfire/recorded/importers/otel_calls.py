"""The calls in a trace, each counted once, though replies, tool spans and nested instrumentation all repeat them."""

import math

from holdfire.recorded.importers import genai
from holdfire.recorded.importers.attempt import Call, Lacks, beyond, merged
from holdfire.recorded.importers.otlp import Span
from holdfire.recorded.importers.replies import Reply, calls_given_to


def calls_in(spans: list[Span], kinds: dict[Span, str], replies: dict[Span, Reply], lacks: Lacks) -> list[Call] | None:
    for why in filter(None, (reply.lost_calls for reply in replies.values())):
        lacks.note(why)
    models = {span for span, kind in kinds.items() if kind == "model"}
    # A reply that ended in order to call tools, and shows none, was not captured whole.
    heard = {span for span in models if span in replies and (replies[span].calls or not genai.asked_for_calls(span))}
    asked, ran = _asked(spans, {span: replies[span] for span in heard}), _executed(spans, kinds)
    calls = merged(asked, ran)
    unheard = [it[0] for it in _model_calls(spans, kinds) if heard.isdisjoint(it) and not it[0].failed]
    if sum(map(genai.asked_for_calls, unheard)) > len(calls) - len(asked) or (unheard and not ran):
        lacks.note("a model's reply was not captured, and no span shows what it called")
    repeated = _asked(spans, {span: reply for span, reply in replies.items() if span not in models})
    if repeated and not (calls or heard):
        lacks.note("only the agent's last reply shows calls")
    for call in repeated:
        call.order = math.inf
    calls = merged(calls, repeated)
    if recalled := _only_in_inputs(spans, kinds, calls):
        lacks.note("a call shows only in a later request to the model")
    return merged(calls + recalled, []) if calls or heard or recalled else None


def _model_calls(spans: list[Span], kinds: dict[Span, str]) -> list[list[Span]]:
    """The spans of each call of a model, outermost first."""
    calls, around = [], dict[Span, list[Span] | None]()
    for span in spans:
        call = None if kinds.get(span) in ("tool", "agent") else around.get(span)
        if kinds.get(span) == "model":
            if call is None:
                calls.append(call := list[Span]())
            call.append(span)
        around |= dict.fromkeys(span.children, call)
    return calls


def _only_in_inputs(spans: list[Span], kinds: dict[Span, str], known: list[Call]) -> list[Call]:
    """Each request repeats the conversation. What an agent's first one holds is history, from before this trace."""
    ids, contents = {call.id for call in known}, {call.content for call in known}
    bare = {str(call.name) for call in known if call.arguments is None or call.cut}
    owner, histories, found = dict[Span, Span | None](), dict[Span | None, list[Call] | None](), []
    for span in spans:
        scope = span if kinds.get(span) in ("agent", "tool") else owner.get(span)
        owner |= dict.fromkeys(span.children, scope)
        if kinds.get(span) == "agent" and span.get("ai.prompt") is not None:
            histories[scope] = calls_given_to(span)
        elif (
            kinds.get(span) == "model"
            and (history := histories.setdefault(scope, given := calls_given_to(span))) is not None
        ):
            for call in beyond(history, given or []):
                if call.id and call.id not in ids and call.content not in contents and str(call.name) not in bare:
                    ids.add(call.id)
                    found.append(call)
    return found


def _asked(spans: list[Span], replies: dict[Span, Reply]) -> list[Call]:
    asked: dict[Span, list[Call]] = {}
    for span in reversed(spans):
        below = [call for child in span.children for call in asked.pop(child, ())]
        asked[span] = merged(below, replies[span].calls) if span in replies else below
    return [call for span in spans for call in asked.get(span, ())]


def _executed(spans: list[Span], kinds: dict[Span, str]) -> list[Call]:
    """A framework, an MCP client and an MCP server may each make a span for one call."""
    calls, around = [], dict[Span, Call | None]()
    for span in spans:
        outer = around.get(span)
        if kinds.get(span) == "tool":
            call = genai.call_of(span)
            if outer is None or len(merged([outer], [call])) > 1:
                calls.append(outer := call)
        elif span in kinds:
            outer = None
        around |= dict.fromkeys(span.children, outer)
    return calls
