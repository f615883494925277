"""OpenTelemetry traces of agents. Each trace is an attempt."""

from collections import defaultdict
from typing import Any

from holdfire.core.text import counted
from holdfire.core.usage import sum_if_known
from holdfire.evidence.failure import Failure, Party
from holdfire.provenance.labels import Label
from holdfire.recorded.cut_json import embedded
from holdfire.recorded.fields import amount
from holdfire.recorded.importers import genai
from holdfire.recorded.importers.attempt import CALLS, OUTPUT, USAGE, Attempt, Lacks
from holdfire.recorded.importers.blame import out_of_tokens, party_of
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.otel_calls import calls_in
from holdfire.recorded.importers.otlp import Span, batches_in, spans_in
from holdfire.recorded.importers.replies import Reply, reply_of
from holdfire.recorded.importers.span_tree import below, orphans, outermost, tree_of
from holdfire.recorded.importers.stamp import apply_stamp, label_named
from holdfire.recorded.importers.values import as_text, first, name
from holdfire.recorded.recording import Recording, broken

LABEL = "holdfire.provenance"
STAMP = "holdfire.trial"


def recognises(value: Any) -> bool:
    return isinstance(batches_in(value[0] if isinstance(value, list) and value else value), list)


def read(values: list[Any], files: LogFiles) -> Recording:
    traces: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans_in(values, files):
        traces[span.trace].append(span)
    log, trees = Recording(source_format="otel"), [tree_of(spans) for spans in traces.values()]
    for spans in sorted(trees, key=lambda spans: spans[0].start or 0):
        if attempt := _attempt(spans, log, files):
            log.entries.append(attempt.entry())
    if others := len(traces) - len(log.entries):
        log.notes.append(f"Left out, for lack of a span of a model, a tool or an agent: {counted(others, 'trace')}.")
    return log


def _attempt(spans: list[Span], log: Recording, files: LogFiles) -> Attempt | None:
    kinds = {span: kind for span in spans if (kind := genai.kind_of(span))}
    stamp = first(*(span.get(STAMP) for span in spans))
    if not kinds and stamp is None:
        return None
    labels = {label_named(it[LABEL], files) for span in spans for it in (span.attributes, span.resource) if LABEL in it}
    log.labels |= labels or (set() if stamp else {Label.RECORDED})
    replies = {span: reply for span, kind in kinds.items() if kind != "tool" and (reply := reply_of(span))}
    own = _the_agents_own(spans, kinds)
    agents = outermost(spans, {span for span in own if kinds[span] == "agent"})
    last = _last_reply(spans, own, kinds, agents, replies)
    attempt = Attempt(name(*(span.get("test.case.name") for span in spans)) or spans[0].trace)
    attempt.agent = name(next(iter(kinds), spans[0]).resource.get("service.name"))
    output = _output(agents, last, replies, attempt.lacks)
    attempt.evidence = {"output": output, "latency_ms": _latency(agents or spans)}
    if stamp is None:
        attempt.evidence |= {field: _used(spans, kinds, keys) for field, keys in genai.TOKENS.items()}
        rooted = [it for it in agents[-1:] if it not in orphans(spans)]
        _look_for_holes(spans, kinds, _output(rooted, [], replies, Lacks()) is not None, attempt.lacks)
        attempt.calls = calls_in(spans, kinds, replies, attempt.lacks)
        attempt.failure = _failure([it for it in agents or spans[:1] if kinds.get(it) != "tool"], last, output)
        if labels:
            attempt.failure = broken("the log is incomplete: the trial's own span is missing")
    else:
        attempt.evidence |= {field: span.get(*keys) for field, keys in genai.TOKENS.items() for span in agents}
        calls = [genai.call_of(span) for span, kind in kinds.items() if kind == "tool"]
        attempt.calls = sorted(calls, key=lambda call: (len(call.id or ""), call.id or "")) or None
        apply_stamp(embedded(stamp), attempt, log, files)
    return attempt


def _failure(tops: list[Span], last: list[Span], output: str | None) -> Failure | None:
    """When a streamed call breaks, only the model's span may say so."""
    failed = [span for span in (*tops, *(() if output else last[:1])) if span.failed]
    if not failed:
        return next(filter(None, (out_of_tokens(genai.finish_reason(span)) for span in last)), None)
    errors = [
        (
            first(event.get("exception.type"), span.get("error.type")),
            first(event.get("exception.message"), span.status_message),
        )
        for span in failed
        for event in [it for it in span.events if "exception.type" in it or "exception.message" in it][-1:] or [{}]
    ]
    kind, message = next((it for it in errors if party_of(*it) is Party.AGENT), errors[0])
    said = ": ".join(str(it) for it in (kind, message) if it) or "of no given type"
    return broken(f"the trace ended in an error: {said}", party_of(kind, message))


def _look_for_holes(spans: list[Span], kinds: dict[Span, str], spoke: bool, lacks: Lacks) -> None:
    """`spoke`: an agent's span that has its parents gives the output."""
    if _lost_a_parent(spans, kinds):
        lacks.note("a span's parent is missing", CALLS, USAGE, *[OUTPUT] * (not spoke))
    for span in spans:
        if span.dropped and (span in kinds or not genai.is_plumbing(span)):
            lacks.note(span.dropped, CALLS, *[USAGE] * (span not in kinds))


def _lost_a_parent(spans: list[Span], kinds: dict[Span, str]) -> bool:
    """A span is written when it ends, so a trace that was killed or cut off lacks those around its calls."""
    if not (cut := orphans(spans)):
        return False
    # Agents under one absent parent, and nothing else, have a caller that is traced elsewhere.
    parents = {top.parent for top in outermost(spans, set(spans))}
    return len(parents) > 1 or any(kinds[span] != "agent" for span in outermost(spans, set(kinds)) if span in cut)


def _the_agents_own(spans: list[Span], kinds: dict[Span, str]) -> set[Span]:
    """The spans of models and agents, without those that a tool ran or may have run. Those are a sub-agent's."""
    speaking = {span for span, kind in kinds.items() if kind != "tool"}
    own = speaking - below(spans, set(kinds) - speaking) or speaking
    return own - orphans(spans) or own


def _latency(spans: list[Span]) -> float | None:
    if any(span.duration_ms is None for span in spans):
        return None
    return (max(span.end or 0 for span in spans) - min(span.start or 0 for span in spans)) / 1e6


def _last_reply(
    spans: list[Span], own: set[Span], kinds: dict[Span, str], agents: list[Span], replies: dict[Span, Reply]
) -> list[Span]:
    """The spans of the agent's last call of a model, innermost first. After a hand-over, that is the next agent's."""
    models = [span for span in spans if span in own and kinds[span] == "model"]
    nested = below(spans, {span for span in own if kinds[span] == "agent"} - set(agents))
    for candidates in ([span for span in models if span not in nested], models):
        last = max(reversed(candidates), key=lambda span: span.start or 0, default=None)
        around = [it for it in reversed(candidates) if last and (it is last or (it.end or 0) >= (last.end or 0) > 0)]
        if around and not any(genai.asked_for_calls(it) or (it in replies and replies[it].calls) for it in around):
            break
    return sorted(around, key=lambda span: span is not last)


def _output(agents: list[Span], last: list[Span], replies: dict[Span, Reply], lacks: Lacks) -> str | None:
    """An earlier reply must not stand in for a last one that was not captured."""
    for agent in agents[-1:]:
        if agent in replies and replies[agent].text is not None:
            last = [agent]
        elif (output := as_text(agent.get("output.value"))) is not None:
            if agent.is_cut("output.value"):
                lacks.note("the agent's output is cut", OUTPUT)
            return output
    reply = next((replies[span] for span in last if span in replies), None)
    if reply and reply.lost_text:
        lacks.note(reply.lost_text, OUTPUT)
    return reply.text if reply else None


def _used(spans: list[Span], kinds: dict[Span, str], keys: tuple[str, ...]) -> float | None:
    """A span's own figure counts only where the spans below it cannot give one."""
    sums: dict[Span, float | None] = {}  # Absent if nothing below was used, and None if it is not known how much.
    for span in reversed(spans):
        own, is_model = amount(span.get(*keys)), kinds.get(span) == "model"
        # A tool under a model's span ran after the reply, so what it used is not in the model's figure.
        added = [sums.pop(it) for it in span.children if it in sums and is_model and kinds.get(it) == "tool"]
        if inner := [sums.pop(child) for child in span.children if child in sums]:
            covers = own is not None and own >= sum(filter(None, inner)) and not genai.counts_only_its_last_step(span)
            added.append(own if None in inner and covers else sum_if_known(inner))
        elif own is not None or (is_model and not span.failed):
            added.append(own)
        if added:
            sums[span] = sum_if_known(added)
    return sum_if_known(sums.values()) if sums else None
