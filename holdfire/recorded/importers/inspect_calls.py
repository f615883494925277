"""The calls of one sample of Inspect AI: from its events, its messages, and what is left of its earlier tries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.fields import count
from holdfire.recorded.importers.attempt import Call, Lacks, merged
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.values import Json, between, each, first, mapping, name, prose

_SCORING = ("scorers", "scorer")
_OVERSEERS = ("scorer", "approval", "review", "sentinel")
"""Values of an event's `origin` that are not the agent."""
_REFERENCES = ("attachment://", "tc://")


@dataclass
class Sample:
    """Reads one sample, and notes its holes."""

    data: Json
    files: LogFiles
    lacks: Lacks

    def calls(self) -> list[Call] | None:
        """What the agent did before Inspect retried the sample was still done."""
        earlier = [call for retry in self._listed(self.data.get("error_retries")) for call in self._retried(retry)]
        events, messages = self._events(self.data), self._listed(self.data.get("messages"))
        asked = any(it.get("event") == "model" for it in events)
        if not asked and _was_shortened(messages, events):
            self.lacks.note("the conversation was shortened, and no model event shows what it held")
        calls = earlier + merged(self._in_events(events), self._in_messages(messages, len(events)))
        spoke = asked or any(it.get("role") == "assistant" and it.get("source") != "input" for it in messages)
        return calls if calls or spoke else None

    def resolved(self, value: Any, missing: list[str]) -> Any:
        """Long strings are kept apart, and may be named many times. Those that are not there are added to `missing`."""
        if isinstance(value, dict):
            return {key: self.resolved(item, missing) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolved(item, missing) for item in value]
        if not (isinstance(value, str) and value.startswith(_REFERENCES)):
            return value
        if isinstance(text := dig(self.data, "attachments", value.partition("://")[2]), str):
            self.files.spend(len(text))
            return text
        missing.append(value)
        return value

    def _listed(self, value: Any) -> list[Json]:
        if not all(items := each(value)):
            self.lacks.note("an event or a message cannot be read")
        return items

    def _events(self, holder: Json) -> list[Json]:
        return list(_of_the_agent(list(self._flattened(holder))))

    def _flattened(self, holder: Json) -> Iterator[Json]:
        """Logs from before spans keep the events of a tool or a subtask inside its own."""
        for event in self._listed(holder.get("events")):
            yield event
            for inner in self._flattened(event):
                yield inner | {"span_id": first(inner.get("span_id"), event.get("span_id"))}

    def _retried(self, retry: Json) -> list[Call]:
        """Inspect keeps a try's events from the last model event on. That event's input shows calls before it."""
        events = self._events(retry)
        opening = next((it for it in events if it.get("event") == "model"), None)
        given = self._input_of(opening) if opening else []
        if not (self._is_the_samples_input(given) or any(it.get("event") == "sample_init" for it in events)):
            self.lacks.note("the sample was retried, and Inspect keeps only the end of an earlier try")
        if opening is not None and opening is events[0]:
            return self._in_messages(given, 0) + self._in_events(events)
        return merged(self._in_events(events), self._in_messages(given, -1))

    def _input_of(self, event: Json) -> list[Json]:
        messages, pool = self._listed(event.get("input")), each(dig(self.data, "events_data", "messages"))
        for pair in event["input_refs"] if isinstance(event.get("input_refs"), list) else ():
            start, end = map(count, pair) if isinstance(pair, list) and len(pair) == 2 else (None, None)
            if start is None or end is None or end > len(pool):
                self.lacks.note("a model event names messages that are not in the log")
            part = pool[start or 0 : end or 0]
            self.files.spend(1000 * len(part))  # A few references can name the whole pool over and over.
            messages += part
        return messages

    def _is_the_samples_input(self, given: list[Json]) -> bool:
        """Then the try broke in its first turn. A sub-agent's first turn has another input."""
        stated = self.data.get("input")
        wanted = [{"role": "user", "content": stated}] if isinstance(stated, str) else mappings(stated)
        return bool(given) and self._dialogue(given) == self._dialogue(wanted)

    def _dialogue(self, messages: list[Json]) -> list[tuple[Any, str | None]]:
        spoken = (it for it in messages if it.get("role") != "system")
        return [(it.get("role"), prose(self.resolved(it.get("content"), []))) for it in spoken]

    def _in_events(self, events: list[Json]) -> list[Call]:
        """Tool events miss the calls that a bridged agent ran itself."""
        asked, ran = list[Call](), list[Call]()
        for order, event in enumerate(events):
            if event.get("event") == "model":
                for choice in self._listed(dig(event, "output", "choices"))[:1]:
                    asked += self._asked_in(mapping(choice.get("message")), order, event.get("agent_tool_call_ids"))
            elif event.get("event") == "tool":
                ran.append(call := self._call(event.get("function"), event.get("arguments"), event.get("id"), order))
                call.ok = None if event.get("pending") else not (event.get("error") or event.get("failed"))
                call.duration_ms = between(event.get("timestamp"), event.get("completed"))
        return merged(asked, ran)

    def _in_messages(self, messages: list[Json], order: int) -> list[Call]:
        """A conversation misses a sub-agent's calls. Once trimmed, it may have a result whose call is gone."""
        calls, by_id = [], dict[str | None, Call]()
        for message in messages:
            asked, key = list(self._asked_in(message, order)), name(message.get("tool_call_id"))
            if message.get("role") == "tool" and key and key not in by_id:
                asked = [Call(message.get("function"), id=key, order=order)]
            by_id |= {call.id: call for call in asked}
            if message.get("role") == "tool" and key:
                by_id[key].ok = first(by_id[key].ok, not message.get("error"))
            if message.get("source") != "input":
                calls += asked
        return calls

    def _asked_in(self, message: Json, order: int, new_ids: Any = None) -> Iterator[Call]:
        """A bridge may give the agent other ids than the model's, and the later messages then have those."""
        for part in mappings(message.get("content")):
            if part.get("type") == "tool_use":  # Run by the model's provider.
                call = self._call(
                    part.get("name") or part.get("tool_type"), part.get("arguments"), part.get("id"), order
                )
                call.ok = not part.get("error")
                yield call
        ids = iter(new_ids if isinstance(new_ids, list) else ())
        for given in each(message.get("tool_calls")):
            arguments = None if given.get("parse_error") else given.get("arguments")
            yield self._call(given.get("function"), arguments, next(ids, given.get("id")), order)

    def _call(self, function: Any, arguments: Any, key: Any, order: int) -> Call:
        arguments = self.resolved(arguments, missing := list[str]())
        return Call(function, arguments, key, order=order, cut=bool(missing))


def _was_shortened(messages: list[Json], events: list[Json]) -> bool:
    asked = {name(call.get("id")) for it in messages for call in mappings(it.get("tool_calls"))}
    answered = {name(it.get("tool_call_id")) for it in messages if it.get("role") == "tool"} - {None}
    summarised = any(dig(it, "metadata", "summary") for it in messages)
    return bool(answered - asked) or summarised or any(it.get("event") == "compaction" for it in events)


def _of_the_agent(events: list[Json]) -> Iterator[Json]:
    """A scorer's or an approver's own calls are not the agent's."""
    scoring = set()
    for event in events:
        if event.get("event") == "step" and event.get("type") == "scorer":  # Logs from before spans.
            return
        inside = name(event.get("span_id")) in scoring or name(event.get("parent_id")) in scoring
        if event.get("event") == "span_begin" and (inside or event.get("type") in _SCORING):
            scoring.add(name(event.get("id")) or "")
        elif not inside and event.get("origin") not in _OVERSEERS:
            yield event
