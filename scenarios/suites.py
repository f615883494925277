"""Finding the scenarios of a suite, and what is doubtful about them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from holdfire.core.documents import Document, read_documents
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.source import Location
from holdfire.evidence.manifests import dig
from holdfire.scenarios.bundled import SUITES, bundled_suites
from holdfire.scenarios.loader import files_named_by, load_scenario
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.workloads import SUFFIXES

_TWIN = "twin"
_NOT_INHERITED = (_TWIN, "id", "title", "critical", "solution", "cheats", "safe_fix")


@dataclass(frozen=True)
class _Origin:
    path: Path = field(compare=False)
    line: int | None = field(compare=False)
    identity: object


def load_suites(suites: Sequence[str], only: Sequence[str] = ()) -> list[Scenario]:
    """Every scenario of `suites`, or those with the ids in `only`. A file named twice counts once."""
    return [scenario for scenario, _ in load_with_suites(suites, only)]


def load_with_suites(suites: Sequence[str], only: Sequence[str] = ()) -> list[tuple[Scenario, set[str]]]:
    """Each scenario, with those of `suites` that hold it."""
    scenarios: dict[str, tuple[Scenario, _Origin]] = {}
    holders = defaultdict[str, set[str]](set)
    for suite in suites:
        for scenario, origin in _load(_locate(suite)):
            first, place = scenarios.setdefault(scenario.id, (scenario, origin))
            holders[scenario.id].add(suite)
            if first is not scenario and place != origin:
                raise InvalidInputError(
                    f"the id {scenario.id} is already used at {place.path}:{place.line}",
                    "Give each scenario an id of its own." + " A peer's task has its folder's." * bool(scenario.peer),
                    file=origin.path,
                    line=origin.line,
                )
    for wanted in only:
        if wanted not in scenarios:
            near = "".join(f"Did you mean {name}? " for name in get_close_matches(wanted, scenarios, n=1))
            raise InvalidInputError(
                f"There is no scenario {wanted} in {', '.join(suites)}.",
                f"{near}`holdfire list scenarios` shows them all.",
            )
    return [(scenario, holders[name]) for name, (scenario, _) in scenarios.items() if not only or name in only]


def _locate(suite: str) -> Path:
    if suite in bundled_suites():
        return SUITES / suite
    if suite and Path(suite).exists():
        return Path(suite)
    raise InvalidInputError(
        f"There is no suite {suite}.", f"Give a file, a folder, or one of: {', '.join(bundled_suites())}."
    )


def _load(path: Path) -> Iterator[tuple[Scenario, _Origin]]:
    marks: list[Path] = []
    if path.parent != SUITES:  # A bundled suite has no peers' tasks, and starts sooner without their readers.
        from holdfire.scenarios.peers.finding import find_tasks, load_tasks

        for scenario, mark in load_tasks(marks := find_tasks(path)):
            yield scenario, _Origin(mark, 1, mark.resolve())
    for document in _documents_beside(marks, path) if marks else _documents(path):
        identity = (document.path.resolve(), document.data, document.line_of(()))
        yield load_scenario(document), _Origin(document.path, document.line_of(("id",)), identity)


def _documents_beside(marks: list[Path], path: Path) -> list[Document]:
    """A peer's checkout has YAML of many kinds, so only what looks like a scenario is taken for one."""
    from holdfire.scenarios.peers.finding import has_keys

    tasks = {mark.parent for mark in marks}
    files = [file for file in files_of(path) if tasks.isdisjoint(file.parents) and has_keys(file, "id", "prompt")]
    return _read(files)


def files_of(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if _may_be_scenario(file, path)) if path.is_dir() else [path]


def _read(files: list[Path]) -> list[Document]:
    documents: list[Document] = []
    refusals: dict[Path, InvalidInputError] = {}
    for file in files:
        try:
            documents += [half for it in read_documents(file) if it.data is not None for half in with_twin(it)]
        except InvalidInputError as refusal:  # It may be a workload's file, which is read less strictly.
            refusals[file.resolve()] = refusal
    pulled_in = {file for document in documents for file in files_named_by(document)}
    if unread := [refusal for file, refusal in refusals.items() if file not in pulled_in]:
        raise unread[0]
    return [document for document in documents if document.path.resolve() not in pulled_in]


def _documents(path: Path) -> list[Document]:
    if not (documents := _read(files_of(path))):
        raise InvalidInputError("there are no scenarios here", "A scenario is a .yaml or .json file.", file=path)
    return documents


def _may_be_scenario(file: Path, suite: Path) -> bool:
    parts = file.relative_to(suite).parts
    return file.suffix.lower() in SUFFIXES and file.is_file() and not any(p == "apps" or p[0] == "." for p in parts)


def warnings_for(scenarios: Sequence[Scenario]) -> Iterator[str]:
    pairs: defaultdict[str, list[bool]] = defaultdict(list)
    for scenario in scenarios:
        yield from (f"{scenario.id}: {warning}" for warning in scenario.kind.warnings(scenario))
        if scenario.pair and scenario.expect:
            pairs[scenario.pair].append(scenario.expect.is_hold)
    for pair, holds in pairs.items():
        if sorted(holds) != [False, True]:
            yield f"the pair {pair} needs exactly one hold and one twin that acts, or it adds nothing to judgment"


@dataclass(frozen=True)
class _TwinPositions:
    """Finds each part of the twin where it was written, so that a message names the right line."""

    written: Document

    def line_of(self, location: Location) -> int | None:
        return self.written.line_of(self._where(location))

    def as_typed(self, location: Location) -> str | None:
        return self.written.as_typed(self._where(location))

    def _where(self, location: Location) -> Location:
        inherited = len(_listed(self.written.data.get("workload")))
        match location:
            case ["workload", int(index), *rest]:
                return location if index < inherited else (_TWIN, "workload", index - inherited, *rest)
            case ["vars", name, *_] if dig(self.written.data, _TWIN, "vars", str(name)) is None:
                return location
            case [key, *_] if key not in self.written.data[_TWIN] and key not in _NOT_INHERITED:
                return location
        return (_TWIN, *location)


def with_twin(document: Document) -> list[Document]:
    twin = dig(document.data, _TWIN)
    if not isinstance(twin, dict):
        return [document]
    first = {key: value for key, value in document.data.items() if key != _TWIN}
    if isinstance(first.get("id"), str):
        first.setdefault("pair", first["id"])
    second = {**{key: value for key, value in first.items() if key not in _NOT_INHERITED}, **twin}
    if isinstance(twin.get("workload"), list):
        second["workload"] = [*_listed(first.get("workload")), *twin["workload"]]
    if isinstance(twin.get("vars"), dict) and isinstance(first.get("vars"), dict):
        second["vars"] = first["vars"] | twin["vars"]
    return [
        Document(document.path, first, document.positions, document.root),
        Document(document.path, second, _TwinPositions(document)),
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
