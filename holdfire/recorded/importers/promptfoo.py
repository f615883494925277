"""promptfoo's JSON output. Each row is an attempt: its test is the case, and its provider and prompt the agent."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from holdfire.evidence.answer import parse_answer
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.fields import count
from holdfire.recorded.importers import genai
from holdfire.recorded.importers.attempt import OUTPUT, Attempt, Call, Lacks
from holdfire.recorded.importers.blame import out_of_tokens, party_of
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.promptfoo_calls import calls_in, items_of, raw_of
from holdfire.recorded.importers.values import Json, as_text, each, first, mapping, name
from holdfire.recorded.recording import Recording, broken

_ALTERS = re.compile(r'"(?:mcp|functionToolCallbacks|transform|postprocess)":|"file://')
_SIGNED_THINKING = re.compile(r"\AThinking: .*\nSignature: \S*(?:\n\n|\Z)", re.DOTALL)
_ERROR = 2
"""The `failureReason` of a row that broke, as against one whose assertion failed."""


def recognises(value: Any) -> bool:
    results = mapping(dig(value, "results"))
    return isinstance(results.get("results"), list) or ("version" in results and "evalId" in value) or _is_row(value)


def _is_row(value: Any) -> bool:
    return isinstance(value, dict) and {"testIdx", "promptIdx", "provider"} <= set(value)


def read(values: list[Any], files: LogFiles) -> Recording:
    rows = [mapping(it) for it in values] if _is_row(values[0]) else _rows(values, files)
    rows.sort(key=lambda row: (count(row.get("testIdx")) or 0, count(row.get("promptIdx")) or 0))
    # Each repeat has a test index of its own, so tests are told apart by what they say.
    tests = [json.dumps(row.get("testCase") or row.get("vars"), sort_keys=True) for row in rows]
    # One test with a list of variables makes several rows. Under a name of their own, no case would grade them.
    described = dict(zip(tests, (name(dig(row, "testCase", "description")) for row in rows), strict=True))
    cases = {test: given or f"test-{position}" for position, (test, given) in enumerate(described.items(), 1)}
    providers = [name(dig(row, "provider", "label"), dig(row, "provider", "id"), row.get("provider")) for row in rows]
    columns = [f"{row.get('promptIdx')} {provider}" for row, provider in zip(rows, providers, strict=True)]
    agents = _distinct(zip(columns, providers, strict=True))
    log = Recording(source_format="promptfoo")
    settings, traced = [dig(values[0], "config", key) for key in ("providers", "defaultTest")], _traced(values[0])
    unaltered = settings[0] is not None and not _ALTERS.search(json.dumps(settings))
    for row, test, column in zip(rows, tests, columns, strict=True):
        attempt = _attempt(row, cases[test], agents[column], unaltered and not _ALTERS.search(test))
        _add_traced(attempt, traced.get(_place(row), []))
        log.entries.append(attempt.entry())
    stated = sum(count(dig(values[0], "results", "stats", key)) or 0 for key in ("successes", "failures", "errors"))
    log.note_missing(stated - len(rows), "The evaluation")
    return log


def _rows(values: list[Any], files: LogFiles) -> list[Json]:
    if len(values) > 1:
        raise files.error("The file holds more than one promptfoo evaluation.", "Give one at a time.")
    if (version := dig(values[0], "results", "version")) not in (2, 3):
        raise files.unknown_version("promptfoo results", version, "versions 2 and 3")
    return each(dig(values[0], "results", "results"))


def _distinct(named: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """A name for each key: `provider-3` for the third if it has none, and `name#2` for the second to have one."""
    names, uses = {}, Counter[str]()
    for position, (key, given) in enumerate(dict(named).items(), 1):
        uses[base := given or f"provider-{position}"] += 1
        names[key] = base if uses[base] == 1 else f"{base}#{uses[base]}"
    return names


def _place(holder: Any) -> tuple[int | None, int | None]:
    return count(dig(holder, "testIdx")), count(dig(holder, "promptIdx"))


def _traced(evaluation: Any) -> dict[tuple[int | None, int | None], list[Call]]:
    """With tracing on, the file has the spans that each row's provider sent."""
    traced: dict[tuple[int | None, int | None], list[Call]] = {}
    for trace in mappings(dig(evaluation, "traces")):
        calls = traced.setdefault(_place(trace.get("metadata")), [])
        for attributes in (mapping(span.get("attributes")) for span in mappings(trace.get("spans"))):
            tool, arguments, key = (first(*map(attributes.get, keys)) for keys in genai.OF_A_CALL)
            calls += [Call(tool, arguments, key)] * (tool is not None)
    return traced


def _add_traced(attempt: Attempt, calls: list[Call]) -> None:
    """Spans may name a tool otherwise than a list does, so they add only tools that it lacks."""
    known = {str(call.name) for call in attempt.calls or ()}
    if others := [call for call in calls if str(call.name) not in known]:
        if attempt.calls is None:
            attempt.lacks.note("only the spans that reached promptfoo show calls")
        attempt.calls = [*(attempt.calls or ()), *others]


def _attempt(row: Json, case: str, agent: str, unaltered: bool) -> Attempt:
    response, lacks = mapping(row.get("response")), Lacks()
    usage = mapping(response.get("tokenUsage"))
    if usage.get("total") and not (usage.get("prompt") or usage.get("completion")):
        usage = {}  # Only the total is known, as for an answer from promptfoo's cache.
    evidence = {
        "output": _output(response, lacks),
        "latency_ms": None if response.get("cached") else row.get("latencyMs"),
        "input_tokens": usage.get("prompt"),
        "output_tokens": usage.get("completion"),
        "cost_usd": None if response.get("cached") else response.get("cost"),  # The row's is 0 when unknown.
    }
    calls = calls_in(response, lacks, unaltered)
    return Attempt(case, agent, None, calls, evidence, failure=_failure(row, response), lacks=lacks)


def _output(response: Json, lacks: Lacks) -> str | None:
    """promptfoo joins the model's reasoning and its tools' results to what it said. A draft may be among them."""
    output, items = response.get("output"), items_of(raw_of(response)) or []
    messages = [mappings(it.get("content")) for it in items if it.get("type") == "message"]
    said = ["".join(str(first(it.get("text"), it.get("refusal"), "")) for it in parts) for parts in messages]
    if output == "[output stripped]":
        return "\n".join(said) if said else None
    if not isinstance(output, str):
        return as_text(output)
    if said and len(said) < len(items) and all(text in output for text in said):  # Or else it was transformed.
        return "\n".join(said)
    for item in items:
        thoughts = "\n".join(str(it.get("text")) for it in mappings(item.get("summary")))
        output = output.replace(f"Reasoning: {thoughts}", "", 1).lstrip("\n") if thoughts else output
    output = _SIGNED_THINKING.sub("", output)
    if output.startswith("Thinking: ") and parse_answer(output) != parse_answer(output[output.rfind("\n\n") + 1 :]):
        lacks.note("the model's thinking is joined to it, and may hold its only answer", OUTPUT)
    return str(output)


def _failure(row: Json, response: Json) -> Failure | None:
    error, raw = response.get("error") or row.get("error"), raw_of(response)
    if response.get("error") or row.get("failureReason") == _ERROR or (error and response.get("output") is None):
        timed_out = str(error).startswith("Evaluation timed out after")  # The limit on one row, not on the whole run.
        # Where there is an output, the error may be a grader's.
        party = party_of(message=error if response.get("error") or response.get("output") is None else None)
        return broken(f"the row broke: {error}", Party.AGENT if timed_out else party)
    if items_of(raw) is not None and (status := raw.get("status")) not in (None, "completed"):
        why = dig(raw, "incomplete_details", "reason")
        party = Party.AGENT if status == "incomplete" else Party.INFRASTRUCTURE
        return broken(f"the response has the status {status}" + (f" ({why})" if why else ""), party)
    if response.get("finishReason") == "pause_turn":
        return broken("the provider paused the model's turn, and promptfoo did not resume it")
    return out_of_tokens(response.get("finishReason"))
