"""Files of observations: ours as a list or as JSON Lines, and EvalSutra's map of cases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from holdfire.core.documents import Document
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import counted, listed, nearest, suggestion
from holdfire.evidence.failure import Failure
from holdfire.evidence.observation import Holes, Observation, Source
from holdfire.provenance.labels import Label
from holdfire.recorded.fields import READERS, count, tool_calls, with_hole_in_calls
from holdfire.recorded.recording import DEFAULT_AGENT, Entry, ModelMode, Recording, broken

NO_ID = "An observation has no `id` to say which case it is of."
NOT_A_MAPPING = "An observation must be a mapping."

_ABOUT = ("id", "case", "scenario", "agent", "repeat", "source", "provenance", "schema_version", "recorded_at")
_OF_THE_RUN = ("failure", "interrupted", "model_mode", "told")
_UNUSED = ("metadata", "attempt", "description", "$schema")
_FIELD_OF = {
    spelling: name
    for name in (*READERS, "tool_calls", "holes", *_ABOUT, *_OF_THE_RUN, *_UNUSED)
    for spelling in (name, name[0] + name.title().replace("_", "")[1:])
} | {"sourceType": "source", "source_type": "source"}
_DECISIVE = ("source", "sourcetype", "source_type", "provenance")
_INHERITED = ("agent", "source", "provenance", "failure", "told", "holes")
_SOURCES = {source.value: source for source in Source}
_SHAPES = "Give a list of observations, one JSON object a line, or a mapping with `observations` or `cases`."


@dataclass
class ObservationReader:
    """Reads observations into a recording, and notes the keys and values that it could not use."""

    recording: Recording
    ignored: dict[str, None] = field(default_factory=dict)
    mistyped: Counter[str] = field(default_factory=Counter)
    repeats: set[tuple[str, str, int]] = field(default_factory=set)

    def read(self, documents: Iterable[Document], path: Path) -> Recording:
        empty = True
        for document in documents:
            empty = False
            self.recording.entries.extend(self._entries(document))
        if empty:
            raise InvalidInputError("The file is empty.", _SHAPES, file=path, line=1)
        self.recording.notes.extend(self._notes())
        return self.recording

    def _entries(self, document: Document) -> Iterator[Entry]:
        data = document.data
        if isinstance(data, list):
            yield from (self._entry(part, {}) for part in document.parts())
        elif isinstance(data, dict) and (keys := [key for key in ("observations", "cases") if key in data]):
            if len(keys) > 1:
                raise document.error("There are both `observations` and `cases`.", "Keep one.", ["cases"])
            yield from self._enveloped(document, keys[0])
        else:
            yield self._entry(document, {})

    def _enveloped(self, document: Document, key: str) -> Iterator[Entry]:
        given, held = self._fields(document, skip=key), document.part(key)
        shared = {name: given[name] for name in _INHERITED if name in given}
        if isinstance(given.get("recorded_at"), str):
            self.recording.notes.append(f"The file says that it was recorded at {given['recorded_at'][:40]}.")
        if isinstance(held.data, list):
            yield from (self._entry(part, shared) for part in held.parts())
        elif isinstance(held.data, dict):
            self.recording.source_format = "evalsutra" if key == "cases" else "holdfire"
            for case, value in held.data.items():
                parts = held.part(case).parts() if isinstance(value, list) else [held.part(case)]
                yield from (self._entry(part, shared, case) for part in parts)
        else:
            raise held.error(f"`{key}` is neither a list nor a mapping.", _SHAPES)

    def _entry(self, document: Document, shared: dict[str, Any], case: str | None = None) -> Entry:
        if not isinstance(document.data, dict):
            if case is None:
                raise document.error(NOT_A_MAPPING, _SHAPES)
            return Entry(case, shared.get("agent", DEFAULT_AGENT), None, None)
        given = shared | self._fields(document)
        self.recording.labels.add(given.get("provenance", Label.RECORDED))
        if not isinstance(told := given.get("told", False), bool):
            raise document.error("told must be true or false.", "Correct it, or leave it out.")
        self.recording.forms.add(told)
        if not (case := case or given.get("case") or given.get("scenario") or given.get("id")):
            raise document.error(NO_ID, _SHAPES)
        entry = Entry(case, given.get("agent", DEFAULT_AGENT), given.get("repeat"), self._observation(given))
        entry.failure = given.get("failure")
        if entry.repeat is not None:
            if (key := (case, entry.agent, entry.repeat)) in self.repeats:
                raise document.error(f"Repeat {entry.repeat} of {case!r} appears twice.", "Renumber or remove one.")
            self.repeats.add(key)
        return entry

    def observation(self, document: Document) -> Observation:
        return self._observation(self._fields(document))

    def _observation(self, given: dict[str, Any]) -> Observation:
        values: dict[str, Any] = {name: given[name] for name in ("source", "holes") if name in given}
        if isinstance(given.get("tool_calls"), list):
            values["tool_calls"], hole = tool_calls(given["tool_calls"])
            if hole:
                values["holes"] = with_hole_in_calls(values.get("holes"), hole)
        elif "tool_calls" in given:
            self.mistyped["tool_calls"] += 1
        for name, raw in given.items():
            if read := READERS.get(name):
                if (value := read(raw)) is None:
                    self.mistyped[name] += 1
                else:
                    values[name] = value
        return Observation(**values)

    def _fields(self, document: Document, skip: str | None = None) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for key, value in document.data.items():
            if (name := _FIELD_OF.get(key)) is None:
                if key != skip:
                    self._ignore(document, key)
            elif name in given:
                raise document.error(f"{name} is given twice, in two spellings.", "Keep one.", [key])
            elif value is not None:
                given[name] = self._value(document, key, name, value)
        return given

    def _value(self, document: Document, key: str, name: str, value: Any) -> Any:
        if name in ("output", "stderr"):
            return value if isinstance(value, str) else document.as_typed([key]) or value
        if name in ("id", "case", "scenario", "agent"):
            return _name(document, key)
        if name in ("source", "holes"):  # Never taken as missing: without them, the evidence would prove more.
            return _source(document, key) if name == "source" else document.part(key).validate(Holes)
        if name == "provenance":
            self.recording.labels.add(label := _label(document, key))
            return label
        if name == "failure":
            return _failure(document.part(key))
        if name == "model_mode":
            if value not in (modes := get_args(ModelMode)):
                raise document.error(f"There is no model mode {str(value)[:60]!r}.", f"Use {listed(modes)}.", [key])
            self.recording.model_modes.add(value)
        if name == "interrupted" and value is not False:
            self.recording.interrupted = True
        if name == "schema_version" and value not in (1, "1"):
            raise document.error(f"Format version {value!r} is not known.", "This Holdfire reads version 1.", [key])
        if name == "repeat" and (value := count(value)) is None:
            raise document.error("repeat must be a whole number from 0.", "Correct it, or leave it out.", [key])
        return value

    def _ignore(self, document: Document, key: str) -> None:
        """Logs carry extra keys. But ignoring a mistyped `source` would let a judge's word prove a pass."""
        weak = document.data[key] in (Source.MODEL_JUDGE, Source.UNVERIFIED_CLAIM, Label.FIXTURE_NO_EXEC)
        if weak or (key not in self.ignored and nearest(key, _DECISIVE, 0.8)):
            remedy = "Did you mean 'source' or 'provenance'? Data of your own goes under 'metadata'."
            raise document.error(f"Unknown key {key[:60]!r}.", remedy, [key])
        self.ignored[key] = None

    def _notes(self) -> Iterator[str]:
        if self.ignored:
            yield f"Unknown keys in the observations were ignored: {listed(key[:60] for key in self.ignored)}."
        for name, times in self.mistyped.items():
            yield f"{name} has the wrong type or range in {counted(times, 'observation')}, and counts as missing there."


def _name(document: Document, key: str) -> str:
    value = document.data[key]
    digits = str(value) if type(value) is int else ""
    name = value if isinstance(value, str) else document.as_typed([key]) or digits
    if not name.strip():
        raise document.error(f"{key} must be text that is not empty.", "Put a name in quotes.", [key])
    return name.strip()


def _failure(document: Document) -> Failure | None:
    if isinstance(document.data, dict):
        return document.validate(Failure)
    return broken(str(document.data)) if document.data else None


def _source(document: Document, key: str) -> Source:
    name = str(document.data[key])
    if name not in _SOURCES:
        raise document.error(f"There is no evidence source {name[:60]!r}.", suggestion(name, _SOURCES), [key])
    return _SOURCES[name]


def _label(document: Document, key: str) -> Label:
    value = document.data[key]
    name = str(value.get("label") if isinstance(value, dict) else value)
    try:
        return Label(name)
    except ValueError as error:
        remedy = suggestion(name, [label.value for label in Label])
        raise document.error(f"There is no provenance label {name[:60]!r}.", remedy, [key]) from error
