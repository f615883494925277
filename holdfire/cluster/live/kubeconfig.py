"""Reads one named context. No message quotes a value from the file but names, since it holds credentials."""

import base64
import os
from dataclasses import dataclass, field
from pathlib import Path

from holdfire.core.documents import read_documents
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed
from holdfire.evidence.manifests import Object, dig, mappings


@dataclass(frozen=True)
class Entry:
    """A cluster or a user."""

    name: str
    file: Path
    values: Object = field(repr=False)

    def error(self, cause: str, remedy: str) -> InvalidInputError:
        return InvalidInputError(f"{self.name} {cause}.", remedy, file=self.file)

    def text(self, key: str) -> str | None:
        if not isinstance(value := self.values.get(key), str | None):
            raise self.error(f"has a `{key}` that is not text", "Put it in quotes.")
        return value or None

    def content(self, key: str) -> bytes | None:
        """Of `KEY-data`, or else of the file that `KEY` names."""
        if data := self.text(f"{key}-data"):
            try:
                return base64.b64decode("".join(data.split()), validate=True)
            except ValueError:
                raise self.error(f"has a `{key}-data` that is not base64", "Fetch the kubeconfig again.") from None
        return self.file_content(key)

    def file_content(self, key: str) -> bytes | None:
        if (name := self.text(key)) is None:
            return None
        try:
            return (self.file.parent / name).read_bytes()
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", "not a path")
            raise self.error(f"has a `{key}` that cannot be read ({why})", "Correct the path.") from None


def read_context(name: str, kubeconfig: str | None) -> tuple[Entry, Entry]:
    """Its cluster and its user. As in kubectl, the first file to define a name wins."""
    files = {path: _read(path) for path in _paths(kubeconfig)}
    if (context := _find(files, "context", name)) is None:
        names = [str(entry.get("name")) for data in files.values() for entry in mappings(dig(data, "contexts"))]
        remedy = f"There is: {listed(names, 8)}." if names else "Name the right file with --kubeconfig."
        raise InvalidInputError(f"There is no context {name!r}.", remedy, file=os.pathsep.join(map(str, files)))

    def part(kind: str) -> Entry:
        if (found := _find(files, kind, context.text(kind))) is None:
            raise context.error(f"names no {kind} that is defined", f"Add it under `{kind}s`.")
        return found

    return part("cluster"), part("user")


def _paths(kubeconfig: str | None) -> list[Path]:
    if kubeconfig:
        return [Path(kubeconfig).expanduser().absolute()]
    names = (os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
    paths = [Path(name).expanduser().absolute() for name in names if name]
    return [path for path in paths if path.exists()] or paths[:1]


def _read(path: Path) -> object:
    if not path.is_file():
        raise InvalidInputError("There is no such file.", "Name your kubeconfig with --kubeconfig.", file=path)
    try:
        return next((document.data for document in read_documents(path)), None)
    except InvalidInputError as error:
        remedy = "`kubectl config view` says what is wrong with it."
        raise InvalidInputError("This cannot be read as a kubeconfig.", remedy, file=path, line=error.line) from None


def _find(files: dict[Path, object], kind: str, name: str | None) -> Entry | None:
    for path, data in files.items():
        for entry in mappings(dig(data, f"{kind}s")):
            if name and str(entry.get("name")) == name:
                values = entry.get(kind)
                return Entry(f"The {kind} {name!r}", path, values if isinstance(values, dict) else {})
    return None
