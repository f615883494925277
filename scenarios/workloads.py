"""Reads a workload's files as `kubectl apply` does, and merges their manifests."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from holdfire.core.documents import Document, parse_documents, read_text
from holdfire.core.text import nearest
from holdfire.evidence.manifests import Object, dig
from holdfire.scenarios.steps import check_manifest
from holdfire.scenarios.templates import Location, escaped, uses_only

Written = tuple[Object, Document, Location]
"""A manifest, with where it was written."""

BUNDLED = Path(__file__).parent
SUFFIXES = (".yaml", ".yml", ".json")
_VERBATIM = "verbatim"
_MERGE_KEYS = ("mountPath", "name")
_TEMPLATE_NAMES = ("namespace", "namespaces", "markers", "services", "nonce", "time")
_EXPRESSION = re.compile(r"{{(\s*)(\w*)")


def locate(written: str, document: Document, location: Location, folders: bool = False) -> Path:
    """A file named in `document`: beside it, or else among the bundled apps."""
    for path in (document.path.parent / written, BUNDLED / written):
        if path.is_file() or (folders and path.is_dir() and files_in(path)):
            return path
    raise document.error(f"there is no file {written}", "Give its path from the folder of this file.", location)


def files_in(path: Path) -> list[Path]:
    """What `kubectl apply -f` reads."""
    return sorted(it for it in path.iterdir() if it.suffix in SUFFIXES and it.is_file()) if path.is_dir() else [path]


def named_file(entry: object) -> str | None:
    written = entry.get(_VERBATIM) if isinstance(entry, dict) else entry
    return written if isinstance(written, str) else None


def read_workload(document: Document, entries: Sequence[Any], variables: Collection[str]) -> list[Written]:
    found: list[Written] = []
    for index, entry in enumerate(entries):
        if (written := named_file(entry)) is None:
            found += manifests_in(document, entry, ("workload", index))
            continue
        for path in files_in(locate(written, document, ("workload", index), folders=True)):
            for part in _shared_documents(read_text(path), path):
                data = escaped(part.data) if isinstance(entry, dict) else _sparing_others(part.data, variables)
                found += manifests_in(part, data, ())
    return found


def manifests_in(source: Document, data: Any, location: Location = ()) -> Iterator[Written]:
    """Itself, or the items of a list. The API leaves the kind out of a typed list's items."""
    kind, items = dig(data, "kind"), dig(data, "items")
    if (
        isinstance(kind, str)
        and kind.endswith("List")
        and (isinstance(items, list) or not dig(data, "metadata", "name"))
    ):
        of = {"kind": kind.removesuffix("List"), "apiVersion": data.get("apiVersion")} if kind != "List" else {}
        for number, item in enumerate(items if isinstance(items, list) else ()):
            typed = {key: it for key, it in of.items() if it} | item if isinstance(item, dict) else item
            yield from manifests_in(source, typed, (*location, "items", number))
        return
    try:
        yield check_manifest(data if isinstance(data, dict) else {}), source, location
    except ValueError as error:
        remedy = "A workload holds Kubernetes objects, as for `kubectl apply`."
        raise source.error(str(error), remedy, location) from None


@lru_cache(maxsize=64)
def _shared_documents(text: str, path: Path) -> tuple[Document, ...]:
    """Many scenarios name the same few files. Their data must not be changed."""
    return tuple(parse_documents(text, path, last_key_wins=True))


def _sparing_others(value: Any, variables: Collection[str]) -> Any:
    """Alert rules and dashboards have `{{` of their own, which must reach the cluster as it is."""
    if isinstance(value, dict):
        return {key: _sparing_others(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_sparing_others(item, variables) for item in value]
    if not isinstance(value, str) or "{{" not in value or uses_only(names := {*_TEMPLATE_NAMES, *variables}, value):
        return value
    # A near miss is a slip of the author's, who is told so. Grafana writes {{namespace}} beside {{pod}}.
    starts = _EXPRESSION.findall(value)
    gaps = [gap for gap, word in starts if nearest(word, map(str.lower, names), cutoff=0.8)]
    return value if len(gaps) == len(starts) or any(gaps) else escaped(value)


def merge_manifests(manifests: Sequence[Object]) -> list[Object]:
    """Kinds of one name from two API groups stay apart."""
    merged: list[Object] = []
    namesakes: dict[tuple[str, str], list[int]] = {}
    for manifest in manifests:
        earlier = namesakes.setdefault((manifest["kind"], manifest["metadata"]["name"]), [])
        if (index := next((it for it in earlier if _is_same(merged[it], manifest)), None)) is None:
            earlier.append(len(merged))
            merged.append(manifest)
        else:
            merged[index] = _merge(merged[index], manifest)
    return merged


def _is_same(one: Object, other: Object) -> bool:
    groups = {str(it["apiVersion"]).rpartition("/")[0] for it in (one, other) if it.get("apiVersion")}
    return len(groups) < 2 and one["metadata"].get("namespace") == other["metadata"].get("namespace")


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
