"""Spans out of OTLP/JSON, in the Collector's envelope or in Tempo's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.values import Json, each, first, mapping, name

_ENVELOPES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_REMOTE_PARENT = 0x200
_SHORTENED = re.compile(r"[\[(<][^\[(<]{0,30}truncated[^\[(<]{0,30}[\])>]\s*\Z", re.IGNORECASE)
_HIDDEN = "__REDACTED__"
"""What OpenInference writes in place of content that it is told to hide."""
_WHOLE = re.compile(r"-?[0-9]{1,20}")
_SCHEMA = re.compile(r"https://opentelemetry\.io/schemas/(([0-9]+)\..*)")


@dataclass(eq=False)
class Span:
    """One timed operation in a trace, with its attributes as plain values."""

    trace: str
    id: str
    name: str
    parent: str | None
    start: int | None
    end: int | None
    """Both in nanoseconds."""
    failed: bool
    attributes: Json
    resource: Json
    events: list[Json]
    has_remote_parent: bool
    dropped: str | None
    """What the SDK or a collector says that it left out."""
    status_message: str | None
    children: list["Span"] = field(default_factory=list)
    limits: frozenset[int] = frozenset()
    """The lengths at which JSON in its trace breaks off. The SDK cuts other text there too, and leaves no mark."""

    def get(self, *keys: str) -> Any:
        return first(*(self.attributes.get(key) for key in keys))

    def is_cut(self, *keys: str) -> bool:
        texts = [text for key in keys if isinstance(text := self.attributes.get(key), str)]
        return any(len(text) in self.limits or _SHORTENED.search(text[-80:]) for text in texts)

    @property
    def duration_ms(self) -> float | None:
        return (self.end - self.start) / 1e6 if self.start and self.end else None


def batches_in(value: Any) -> Any:
    """Tempo's newer API wraps the envelope in `trace`."""
    return first(*(dig(holder, key) for holder in (value, dig(value, "trace")) for key in _ENVELOPES))


def spans_in(values: list[Any], files: LogFiles) -> Iterator[Span]:
    for envelope in (item for value in values for item in (value if isinstance(value, list) else [value])):
        if not isinstance(batches := batches_in(envelope), list):
            if {"resourceLogs", "resourceMetrics", "resource_logs", "resource_metrics"} & set(mapping(envelope)):
                continue
            raise files.error("A part of the file is not an envelope of spans.", "Keep only OTLP/JSON in it.")
        for batch in _parts(batches, files):
            resource = _attributes(dig(batch, "resource", "attributes"))
            for scope in _parts(first(*(batch.get(key) for key in _SCOPES)), files):
                if (schema := _SCHEMA.match(str(scope.get("schemaUrl")))) and schema[2] != "1":
                    raise files.unknown_version("OpenTelemetry schema", schema[1], "versions 1.x")
                yield from (_span(span, resource, files) for span in each(scope.get("spans")))


def _parts(value: Any, files: LogFiles) -> list[Json]:
    """One that cannot be read may have held any trace's calls."""
    if (parts := mappings(value)) != (value or []):
        raise files.error("A batch of spans cannot be read.", "Export the trace again, as OTLP/JSON.")
    return parts


def _span(span: Json, resource: Json, files: LogFiles) -> Span:
    """Ids are hex or base64, and enums numbers or names, depending on the writer."""
    trace, own = name(span.get("traceId"), span.get("trace_id")), name(span.get("spanId"), span.get("span_id"))
    if trace is None or own is None:
        raise files.error("A span has no traceId or no spanId.", "Export the trace again, as OTLP/JSON.")
    attributes = _attributes(span.get("attributes"))
    return Span(
        trace=trace,
        id=own,
        name=name(span.get("name")) or "",
        parent=name(span.get("parentSpanId"), span.get("parent_span_id")),
        start=_whole(first(span.get("startTimeUnixNano"), span.get("start_time_unix_nano"))),
        end=_whole(first(span.get("endTimeUnixNano"), span.get("end_time_unix_nano"))),
        failed=dig(span, "status", "code") in (2, "2", "STATUS_CODE_ERROR") or "error.type" in attributes,
        attributes=attributes,
        resource=resource,
        events=[_attributes(event.get("attributes")) for event in mappings(span.get("events"))],
        has_remote_parent=bool((_whole(span.get("flags")) or 0) & _REMOTE_PARENT),
        dropped=_dropped(span, attributes),
        status_message=name(dig(span, "status", "message")),
    )


def _dropped(span: Json, attributes: Json) -> str | None:
    """Exporters to other formats keep the counts as attributes."""
    for kind in ("attributes", "events", "links"):
        keys = (f"dropped{kind.title()}Count", f"dropped_{kind}_count")
        holders = [span, *(mappings(span.get("events")) if kind == "attributes" else ())]
        stated = [attributes.get(f"otel.{keys[1]}"), *(it.get(key) for it in holders for key in keys)]
        if any(count not in (None, 0, "0") for count in stated):
            return f"the span {str(span.get('name', ''))[:60]!r} dropped {kind}"
    return None


def _whole(value: Any) -> int | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return int(value) if _WHOLE.fullmatch(str(value)) else None


def _attributes(pairs: Any) -> Json:
    return {str(pair.get("key")): _unwrapped(pair.get("value")) for pair in mappings(pairs)}


def _unwrapped(wrapped: Any) -> Any:
    kind, value = next(iter(mapping(wrapped).items()), ("", None))
    if kind.startswith("array"):
        return [_unwrapped(item) for item in mappings(dig(value, "values"))]
    if kind.startswith("kvlist"):
        return _attributes(dig(value, "values"))
    if value == _HIDDEN:
        return None
    return _whole(value) if kind.startswith("int") else value
