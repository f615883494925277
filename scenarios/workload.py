"""Reading a workload's manifests, and merging overrides into them."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from holdfire.core.documents import Document, parse_documents, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.evidence.manifests import Object, dig
from holdfire.scenarios.steps import check_manifest
from holdfire.scenarios.templates import escaped

BUNDLED = Path(__file__).parent
_VERBATIM = "verbatim"
_MERGE_KEYS = ("mountPath", "name")


def locate(written: str, document: Document, location: tuple[str | int, ...]) -> Path:
    """A file named in `document`: beside it, or else among the bundled apps."""
    for folder in (document.path.parent, BUNDLED):
        if (folder / written).is_file():
            return folder / written
    raise InvalidInputError(
        f"there is no file {written}",
        "Give its path from the folder of this file.",
        file=document.path,
        line=document.line_of(location),
    )


def named_file(entry: object) -> str | None:
    written = entry.get(_VERBATIM) if isinstance(entry, dict) else entry
    return written if isinstance(written, str) else None


def read_workload(document: Document, entries: tuple[Any, ...]) -> list[tuple[Object, Document, tuple[str | int, ...]]]:
    """Each manifest, with where it was written."""
    found: list[tuple[Object, Document, tuple[str | int, ...]]] = []
    for index, entry in enumerate(entries):
        if (written := named_file(entry)) is None:
            found.append((entry, document, ("workload", index)))
            continue
        path = locate(written, document, ("workload", index))
        for part in _shared_documents(read_text(path), path):
            data = escaped(part.data) if isinstance(entry, dict) else part.data
            if dig(data, "kind") == "List":
                found += [(item, part, ("items", number)) for number, item in enumerate(data.get("items") or ())]
            elif data is not None:
                found.append((data, part, ()))
    for manifest, source, location in found:
        try:
            check_manifest(manifest if isinstance(manifest, dict) else {})
        except ValueError as error:
            remedy = "A workload holds Kubernetes objects, as for `kubectl apply`."
            raise InvalidInputError(str(error), remedy, file=source.path, line=source.line_of(location)) from None
    return found


@lru_cache(maxsize=64)
def _shared_documents(text: str, path: Path) -> tuple[Document, ...]:
    """Many scenarios name the same few files. Their data must not be changed."""
    return tuple(parse_documents(text, path))


def merge_manifests(manifests: list[Object]) -> list[Object]:
    merged: dict[tuple[str, ...], Object] = {}
    for manifest in manifests:
        identity = (manifest["kind"], manifest["metadata"]["name"], str(manifest["metadata"].get("namespace")))
        merged[identity] = _merge(merged[identity], manifest) if identity in merged else manifest
    return list(merged.values())


def _merge(base: Any, override: Any) -> Any:
    """Mappings merge, null removes a key, and lists of named items merge by name."""
    if isinstance(base, dict) and isinstance(override, dict):
        merged = {**base, **{key: _merge(base.get(key), value) for key, value in override.items()}}
        return {key: value for key, value in merged.items() if value is not None}
    if isinstance(base, list) and isinstance(override, list) and override:
        for key in _MERGE_KEYS:
            if all(isinstance(dig(item, key), str) for item in base + override):
                return list(_merge({i[key]: i for i in base}, {i[key]: i for i in override}).values())
    return override
