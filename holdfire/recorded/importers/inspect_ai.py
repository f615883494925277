"""Inspect AI's logs: `.json`, and `.eval` archives. Each epoch of each sample is an attempt."""

from collections.abc import Iterable, Iterator
from typing import Any

from holdfire.core.text import listed
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.fields import amount, count
from holdfire.recorded.importers.attempt import Attempt, Call, merged
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.values import Json, between, each, first, mapping, name, prose, total
from holdfire.recorded.recording import Recording, broken

_LATEST_JSON, _LATEST_ARCHIVE = 2, 3
"""Inspect itself refuses a `.json` of version 3, and has an archive of that version among its test files."""
_HEADERS = ("header.json", "_journal/start.json")
_CACHED = ("input_tokens_cache_read", "input_tokens_cache_write")
"""Inspect counts cached input apart. The other formats, and Holdfire, include it."""


def recognises(value: Any) -> bool:
    return bool({"task", "model"} & set(mapping(dig(value, "eval")))) and bool({"version", "status"} & set(value))


def read(values: list[Any], files: LogFiles) -> Recording:
    if len(values) > 1:
        raise files.error("The file holds more than one Inspect log.", "Give one at a time.")
    return _log(values[0], each(values[0].get("samples")), _LATEST_JSON, files)


def read_archive(content: bytes, files: LogFiles) -> Recording:
    from holdfire.recorded.importers.archive import Archive  # Most commands never need zipfile or zstd.

    archive = Archive(content, files)
    if not (header := next((member for member in _HEADERS if member in archive.members), None)):
        raise files.error("The archive is not an Inspect log: it has no header.json.", "Unpack it, and give a log.")
    names = [member for member in archive.members if member.startswith("samples/") and member.endswith(".json")]
    if any(member.endswith("/sample.json") for member in names):
        remedy = "Convert it with `inspect log convert --to json`."
        raise files.error("The log is in Inspect's chunked layout, which is not known.", remedy)
    samples = (mapping(archive.json(member)) for member in names)
    return _log(mapping(archive.json(header)), samples, _LATEST_ARCHIVE, files)


def _log(header: Json, samples: Iterable[Json], latest: int, files: LogFiles) -> Recording:
    if header.get("version") not in range(1, latest + 1):
        raise files.unknown_version("Inspect log", header.get("version"), f"versions 1 to {latest}")
    log, models = Recording(source_format="inspect"), dict[str, None]()
    for sample in samples:
        log.entries.append(_attempt(sample, name(dig(header, "eval", "model")), files).entry())
        models |= dict.fromkeys(mapping(sample.get("model_usage")))
    log.entries.sort(key=lambda entry: (len(entry.case) if entry.case.isdigit() else 0, entry.case, entry.repeat or 0))
    if (status := name(header.get("status")) or "started") != "success":
        log.interrupted = True
        log.notes.append(f"Inspect's run has the status {status[:40]!r}, so attempts may be missing.")
    skipped = len(mappings(dig(header, "results", "early_stopping", "early_stops")))
    log.note_missing((count(dig(header, "results", "total_samples")) or 0) - skipped - len(log.entries), "The log")
    if len(models) > 1:
        log.notes.append(f"Tokens are those of every model, a grader's too: {listed(sorted(models))}.")
    return log


def _attempt(sample: Json, agent: str | None, files: LogFiles) -> Attempt:
    if (case := name(sample.get("id"))) is None:
        raise files.error("A sample has no id.", "Restore the log from a copy.")
    usages = [mapping(usage) for usage in mapping(sample.get("model_usage")).values()]
    cached = [usage[key] for usage in usages for key in _CACHED if usage.get(key) is not None]
    seconds, epoch = amount(sample.get("total_time")), count(sample.get("epoch"))
    evidence = {
        "output": _output(mapping(sample.get("output"))),
        "latency_ms": None if seconds is None else round(seconds * 1000, 3),
        "input_tokens": total([*(usage.get("input_tokens") for usage in usages), *cached], count),
        "output_tokens": total((usage.get("output_tokens") for usage in usages), count),
        "cost_usd": total((usage.get("total_cost") for usage in usages), amount),
    }
    repeat, calls = epoch - 1 if epoch else None, _calls(sample, files)
    return Attempt(case, agent, repeat, calls, evidence, failure=_failure(sample), hole=_hole(sample))


def _hole(sample: Json) -> str | None:
    retries = each(sample.get("error_retries"))
    events = [event for it in (*retries, sample) for event in each(it.get("events"))]
    return None if all([*retries, *events, *each(sample.get("messages"))]) else "an event or a message cannot be read"


def _output(output: Json) -> str | None:
    choices = mappings(output.get("choices"))
    return prose(output.get("completion")) or (prose(dig(choices[0], "message", "content")) if choices else None)


def _failure(sample: Json) -> Failure | None:
    if error := sample.get("error"):
        return broken(f"the sample broke: {dig(error, 'message') or error}")
    if sample.get("invalidation"):
        return broken("the sample was marked as invalid")
    if limit := sample.get("limit"):
        party = Party.INFRASTRUCTURE if dig(limit, "type") == "operator" else Party.AGENT
        return broken(f"the sample was stopped by its {dig(limit, 'type')} limit", party)
    return None


def _calls(sample: Json, files: LogFiles) -> list[Call] | None:
    """The final conversation can miss a sub-agent's calls, and tool events those that a bridged agent ran itself."""
    # What the agent did before Inspect retried the sample was still done.
    tries = [mappings(dig(it, "events")) for it in (*mappings(sample.get("error_retries")), sample)]
    events = [event for events in tries for event in _before_scoring(events)]
    messages = [message for message in mappings(sample.get("messages")) if message.get("source") != "input"]
    asked, ran = list[Call](), list[Call]()
    for order, event in enumerate(events):
        if event.get("event") == "model":
            for choice in mappings(dig(event, "output", "choices"))[:1]:
                asked += _asked_in(mapping(choice.get("message")), order)
        elif event.get("event") == "tool":
            ok = None if event.get("pending") else not (event.get("error") or event.get("failed"))
            took = between(event.get("timestamp"), event.get("completed"))
            ran.append(Call(event.get("function"), event.get("arguments"), event.get("id"), ok, took, order))
    said = [call for message in messages for call in _asked_in(message, len(events))]
    results = {name(it.get("tool_call_id")): not it.get("error") for it in messages if it.get("role") == "tool"}
    for call in said:
        call.ok = first(call.ok, results.get(call.id))
    for call in (*asked, *ran, *said):
        call.arguments = _resolved(call.arguments, mapping(sample.get("attachments")), files)
    calls = merged(merged(asked, ran), said)
    spoke = any(it.get("role") == "assistant" for it in messages) or any(it.get("event") == "model" for it in events)
    return calls if calls or spoke else None


def _before_scoring(events: list[Json]) -> Iterator[Json]:
    """A scorer's own calls are not the agent's."""
    scoring = set()
    for event in events:
        if event.get("event") == "step" and event.get("type") == "scorer":  # Logs from before spans.
            return
        inside = name(event.get("span_id")) in scoring or name(event.get("parent_id")) in scoring
        if event.get("event") == "span_begin" and (inside or event.get("type") in ("scorers", "scorer")):
            scoring.add(name(event.get("id")) or "")
        elif not inside:
            yield event


def _asked_in(message: Json, order: int) -> Iterator[Call]:
    for part in mappings(message.get("content")):
        if part.get("type") == "tool_use":  # Run by the model's provider.
            yield Call(part.get("name"), part.get("arguments"), part.get("id"), not part.get("error"), order=order)
    for call in each(message.get("tool_calls")):
        arguments = None if call.get("parse_error") else call.get("arguments")
        yield Call(call.get("function"), arguments, call.get("id"), order=order)


def _resolved(value: Any, attachments: Json, files: LogFiles) -> Any:
    """Long strings in events are kept apart, and may be named many times."""
    if isinstance(value, dict):
        return {key: _resolved(item, attachments, files) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments, files) for item in value]
    is_reference = isinstance(value, str) and value.startswith(("attachment://", "tc://"))
    if is_reference and isinstance(text := attachments.get(value.partition("://")[2]), str):
        files.spend(len(text))
        return text
    return value
