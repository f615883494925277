"""Inspect AI's logs: `.json`, and `.eval` archives. Each epoch of each sample is an attempt."""

from collections.abc import Iterable
from typing import Any

from holdfire.core.text import listed
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.fields import amount, count
from holdfire.recorded.importers.attempt import Attempt, Lacks, beyond
from holdfire.recorded.importers.blame import after_its_turn, out_of_tokens, party_of
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.inspect_calls import Sample
from holdfire.recorded.importers.values import Json, each, mapping, name, prose, total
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
    return _log(values[0], ([it] for it in each(values[0].get("samples"))), _LATEST_JSON, files)


def read_archive(content: bytes, files: LogFiles) -> Recording:
    from holdfire.recorded.importers.archive import Archive  # Most commands never need zipfile or zstd.

    archive = Archive(content, files)
    if not (header := next((member for member in _HEADERS if member in archive.members), None)):
        raise files.error("The archive is not an Inspect log: it has no header.json.", "Unpack it, and give a log.")
    names = [member for member in archive.members if member.startswith("samples/") and member.endswith(".json")]
    if any(member.endswith("/sample.json") for member in names):
        remedy = "Convert it with `inspect log convert --to json`."
        raise files.error("The log is in Inspect's chunked layout, which is not known.", remedy)
    samples = ([mapping(it) for it in archive.versions(member)] for member in names)
    return _log(mapping(archive.json(header)), samples, _LATEST_ARCHIVE, files)


def _log(header: Json, samples: Iterable[list[Json]], latest: int, files: LogFiles) -> Recording:
    """Each sample comes after the records of it that it replaced."""
    if header.get("version") not in range(1, latest + 1):
        raise files.unknown_version("Inspect log", header.get("version"), f"versions 1 to {latest}")
    log, models = Recording(source_format="inspect"), dict[str, None]()
    for *replaced, sample in samples:
        attempt = _attempt(sample, name(dig(header, "eval", "model")), files)
        for earlier in reversed(replaced):
            if lost := beyond(attempt.calls or [], Sample(earlier, files, attempt.lacks).calls() or []):
                attempt.calls = lost + (attempt.calls or [])
        log.entries.append(attempt.entry())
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
    reader, missing = Sample(sample, files, Lacks()), list[str]()
    output = reader.resolved(_output(mapping(sample.get("output"))), missing)
    evidence = {
        "output": None if missing else output,
        "latency_ms": None if seconds is None else round(seconds * 1000, 3),
        "input_tokens": total([*(usage.get("input_tokens") for usage in usages), *cached], count),
        "output_tokens": total((usage.get("output_tokens") for usage in usages), count),
        "cost_usd": total((usage.get("total_cost") for usage in usages), amount),
    }
    repeat = epoch - 1 if epoch else None
    return Attempt(case, agent, repeat, reader.calls(), evidence, failure=_failure(sample), lacks=reader.lacks)


def _output(output: Json) -> str | None:
    choices = mappings(output.get("choices"))
    return prose(output.get("completion")) or (prose(dig(choices[0], "message", "content")) if choices else None)


def _failure(sample: Json) -> Failure | None:
    if sample.get("invalidation"):
        return broken("the sample was marked as invalid")
    events, limit, error = mappings(sample.get("events")), sample.get("limit"), sample.get("error")
    if limit and dig(limit, "type") != "operator":
        return broken(f"the sample was stopped by its {dig(limit, 'type')} limit", Party.AGENT)
    # Inspect calls it the operator's limit too when an approver ends the sample for what the agent tried.
    if limit and any(it.get("event") in ("approval", "review") and it.get("decision") == "terminate" for it in events):
        return broken("the sample was stopped for a call that the agent made", Party.AGENT)
    stopped = next((out_of_tokens(it.get("stop_reason")) for it in mappings(dig(sample, "output", "choices"))), None)
    if error:
        reason = f"the sample broke: {dig(error, 'message') or error}"
        if not limit and _broke_in_scoring(events):
            return stopped or after_its_turn(broken(reason))
        return broken(reason, party_of(message=reason))
    return broken("the sample was stopped by its operator") if limit else stopped


def _broke_in_scoring(events: list[Json]) -> bool:
    """Inspect can also score a sample that has already broken."""
    for event in events:
        if event.get("event") == "error":
            return False
        if (event.get("event"), event.get("type")) in (("span_begin", "scorers"), ("step", "scorer")):
            return True
    return False
