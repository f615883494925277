"""A file's `twin` is a second scenario that states only what differs."""

from dataclasses import dataclass
from typing import Any

from holdfire.core.documents import Document
from holdfire.core.reading.source import Location
from holdfire.evidence.manifests import dig

_TWIN = "twin"
_NOT_INHERITED = (_TWIN, "id", "title", "critical", "solution", "cheats")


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
    return [
        Document(document.path, first, document.positions, document.root),
        Document(document.path, second, _TwinPositions(document)),
    ]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
