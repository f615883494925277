"""OpenTelemetry traces of agents. Each trace is an attempt. Nested instrumentation repeats calls and tokens."""

from collections import defaultdict
from typing import Any

from holdfire.core.text import counted
from holdfire.core.usage import sum_if_known
from holdfire.provenance.labels import Label
from holdfire.recorded.fields import amount
from holdfire.recorded.importers import genai
from holdfire.recorded.importers.attempt import Attempt, Call, merged
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.otlp import Span, batches_in, spans_in, tree_of
from holdfire.recorded.importers.stamp import apply_stamp, label_named
from holdfire.recorded.importers.values import embedded, first, name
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
    agents = _outermost(spans, {span for span, kind in kinds.items() if kind == "agent"})
    models = {span: genai.reply_of(span) for span, kind in kinds.items() if kind == "model"}
    attempt = Attempt(name(*(span.get("test.case.name") for span in spans)) or spans[0].trace)
    attempt.agent = name(next(iter(kinds), spans[0]).resource.get("service.name"))
    attempt.evidence = {"output": _output(agents, models), "latency_ms": _latency(agents or spans)}
    if stamp is None:
        attempt.evidence |= {field: _used(spans, kinds, keys) for field, keys in genai.TOKENS.items()}
        attempt.calls, attempt.hole = _calls(spans, kinds, models)
        if _lost_its_top(spans, kinds):
            attempt.failure = broken("the log is incomplete: a span's parent is missing")
        if labels:
            attempt.failure = broken("the log is incomplete: the trial's own span is missing")
        elif failed := next((span for span in agents or spans[:1] if span.failed and kinds.get(span) != "tool"), None):
            attempt.failure = broken(f"the trace ended in an error: {failed.get('error.type') or 'of no given type'}")
    else:
        attempt.evidence |= {field: span.get(*keys) for field, keys in genai.TOKENS.items() for span in agents}
        calls = [genai.call_of(span) for span, kind in kinds.items() if kind == "tool"]
        attempt.calls = sorted(calls, key=lambda call: (len(call.id or ""), call.id or "")) or None
        apply_stamp(embedded(stamp), attempt, log, files)
    return attempt


def _lost_its_top(spans: list[Span], kinds: dict[Span, str]) -> bool:
    """A span is written when it ends, so a trace that was killed or cut off lacks those around its calls."""
    tops = _outermost(spans, set(spans))
    cut = {top for top in tops if (top.parent or "").strip("0") and not top.has_remote_parent}
    outside_agents = {span for span in _outermost(spans, set(kinds)) if kinds[span] != "agent"}
    return bool(cut & (outside_agents | _above(spans, outside_agents)))


def _outermost(spans: list[Span], chosen: set[Span]) -> list[Span]:
    covered = set()
    for span in spans:
        if span in chosen or span in covered:
            covered.update(span.children)
    return [span for span in spans if span in chosen and span not in covered]


def _above(spans: list[Span], chosen: set[Span]) -> set[Span]:
    """The spans that have one of `chosen` somewhere below them."""
    above: set[Span] = set()
    for span in reversed(spans):
        if any(child in chosen or child in above for child in span.children):
            above.add(span)
    return above


def _latency(spans: list[Span]) -> float | None:
    if any(span.duration_ms is None for span in spans):
        return None
    return (max(span.end or 0 for span in spans) - min(span.start or 0 for span in spans)) / 1e6


def _output(agents: list[Span], models: dict[Span, genai.Reply | None]) -> str | None:
    if agents and (output := genai.output_of(agents[-1])) is not None:
        return output
    # An earlier reply must not stand in for a last one that was not captured.
    last = max(reversed(models), key=lambda span: span.start or 0, default=None)
    around = [span for span in models if last and (span is last or (span.end or 0) >= (last.end or 0) > 0)]
    return next((reply.text for span in reversed(around) if (reply := models[span])), None)


def _used(spans: list[Span], kinds: dict[Span, str], keys: tuple[str, ...]) -> float | None:
    """A span's own figure counts only where the spans below it cannot give one."""
    sums: dict[Span, float | None] = {}  # Absent if nothing below was used, and None if it is not known how much.
    for span in reversed(spans):
        own, below = amount(span.get(*keys)), [sums.pop(child) for child in span.children if child in sums]
        if below:
            sums[span] = own if None in below else sum_if_known(below)
        elif own is not None or (kinds.get(span) == "model" and not span.failed):
            sums[span] = own
    return sum_if_known(sums.values()) if sums else None


def _calls(
    spans: list[Span], kinds: dict[Span, str], models: dict[Span, genai.Reply | None]
) -> tuple[list[Call] | None, str | None]:
    asked: dict[Span, list[Call]] = {}
    for span in reversed(spans):
        below = [call for child in span.children for call in asked.pop(child, ())]
        asked[span] = merged(below, reply.calls) if (reply := models.get(span)) else below
    ran = _executed(spans, kinds)
    calls = merged([call for span in spans for call in asked.get(span, ())], ran)
    heard = {span for span, reply in models.items() if reply}
    near = heard | _above(spans, heard) | (set(spans) - set(_outermost(spans, heard | set(models))))
    unheard = [span for span in models if span not in near and not span.failed]
    if sum(map(genai.asked_for_calls, unheard)) > len(ran) or (unheard and not ran):
        return calls, "a model's reply was not captured, and no span shows what it called"
    return (calls if calls or heard else None), None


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
