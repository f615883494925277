"""One trace's spans as a tree. Every list of spans here has parents before their children."""

from holdfire.recorded.cut_json import is_cut, salvaged
from holdfire.recorded.importers.otlp import Span

_ALWAYS_JSON = (
    "gen_ai.input.messages gen_ai.output.messages gen_ai.tool.definitions gcp.vertex.agent.llm_request "
    "gcp.vertex.agent.llm_response llm.invocation_parameters ai.prompt ai.prompt.messages ai.response.toolCalls "
    "ai.toolCall.args"
).split()


def tree_of(spans: list[Span]) -> list[Span]:
    """Links one trace's spans, and lists them with parents before children. A span sent twice counts once."""
    by_id = {span.id: span for span in spans}
    in_time = sorted(by_id.values(), key=lambda span: span.start or 0)
    texts = (span.attributes.get(key) for span in in_time for key in _ALWAYS_JSON)
    limits = frozenset(
        len(text) for text in texts if isinstance(text, str) and is_cut(text) and salvaged(text) is not None
    )
    children: dict[str | None, list[Span]] = {}
    for span in in_time:
        span.limits = limits
        children.setdefault(span.parent if span.parent in by_id else None, []).append(span)
    ordered, placed = [], set()
    for root in (*children.get(None, ()), *in_time):  # The second round is for spans whose parents form a ring.
        pending = [] if root in placed else [root]
        placed.add(root)
        while pending:
            ordered.append(span := pending.pop())
            span.children = [child for child in children.get(span.id, ()) if child not in placed]
            placed.update(span.children)
            pending += reversed(span.children)
    return ordered


def below(spans: list[Span], chosen: set[Span]) -> set[Span]:
    covered: set[Span] = set()
    for span in spans:
        if span in chosen or span in covered:
            covered.update(span.children)
    return covered


def outermost(spans: list[Span], chosen: set[Span]) -> list[Span]:
    covered = below(spans, chosen)
    return [span for span in spans if span in chosen and span not in covered]


def orphans(spans: list[Span]) -> set[Span]:
    """Those whose parent is neither in the trace nor marked as remote, and all below them."""
    tops = {it for it in outermost(spans, set(spans)) if (it.parent or "").strip("0") and not it.has_remote_parent}
    return tops | below(spans, tops)
