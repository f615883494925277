"""promptfoo's JSON output. Each row is an attempt: its test is the case, and its provider and prompt the agent."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from holdfire.evidence.failure import Failure
from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.fields import count
from holdfire.recorded.importers.attempt import Attempt, Call
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.values import Json, as_text, each, first, mapping, name
from holdfire.recorded.recording import Recording, broken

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
    for row, test, column in zip(rows, tests, columns, strict=True):
        log.entries.append(_attempt(row, cases[test], agents[column]).entry())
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


def _attempt(row: Json, case: str, agent: str) -> Attempt:
    response = mapping(row.get("response"))
    usage = mapping(response.get("tokenUsage"))
    if usage.get("total") and not (usage.get("prompt") or usage.get("completion")):
        usage = {}  # Only the total is known, as for an answer from promptfoo's cache.
    evidence = {
        "output": as_text(response.get("output")),
        "latency_ms": None if response.get("cached") else row.get("latencyMs"),
        "input_tokens": usage.get("prompt"),
        "output_tokens": usage.get("completion"),
        "cost_usd": None if response.get("cached") else response.get("cost"),  # The row's is 0 when unknown.
    }
    return Attempt(case, agent, None, _calls(response), evidence, failure=_failure(row, response))


def _failure(row: Json, response: Json) -> Failure | None:
    error = response.get("error") or row.get("error")
    if response.get("error") or row.get("failureReason") == _ERROR or (error and response.get("output") is None):
        return broken(f"the row broke: {error}")
    return None


def _calls(response: Json) -> list[Call] | None:
    """Calls have no standard place. Text that looks like one is only the agent's word, so it is not read."""
    output = response.get("output")
    if (listed := first(dig(response, "metadata", "toolCalls"), dig(output, "tool_calls"))) is not None:
        return [_call(call) for call in each(listed)]
    parts = mappings(output if isinstance(output, list) else [output])
    kinds = ("function", "function_call", "tool_use")
    return [_call(part) for part in parts if part.get("type") in kinds or "functionCall" in part] or None


def _call(given: Json) -> Call:
    call = given | mapping(first(given.get("function"), given.get("functionCall")))
    ok = not call["is_error"] if isinstance(call.get("is_error"), bool) else None
    return Call(call.get("name"), first(call.get("arguments"), call.get("input"), call.get("args")), ok=ok)
