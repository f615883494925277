"""Reproductions on disk: a folder each, with the sealed evidence and its Markdown."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic_core import to_json

from holdfire.claims.markdown import render_evidence
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.files import unwritable, write_atomically
from holdfire.core.text import listed
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.reproduction import Reproduction
from holdfire.provenance.seal import Sealed

EVIDENCE = "evidence.json"
MARKDOWN = "evidence.md"


class ClaimStore:
    """Saves, finds and locks the reproductions under one Holdfire home."""

    def __init__(self, home: Path) -> None:
        self.root = home / "claims"

    def ids(self) -> list[str]:
        """Oldest first."""
        return sorted(path.parent.name for path in self.root.glob(f"*/{EVIDENCE}"))

    def find(self, reference: str) -> str:
        """`reference` is an id, a unique prefix, or `latest`."""
        ids = self.ids()
        matches = ids[-1:] if reference == "latest" else [it for it in ids if reference and it.startswith(reference)]
        if len(matches) > 1:
            raise InvalidInputError(f"{reference!r} could be any of {listed(matches)}.", "Give more of the id.")
        if not matches:
            raise InvalidInputError(f"There is no claim {reference!r} in {self.root}.", "Run `holdfire review --all`.")
        return matches[0]

    def load(self, claim_id: str) -> Reproduction:
        """The seal is checked at every reading."""
        path = self.root / claim_id / EVIDENCE
        try:
            reproduction = read_sealed(path, Reproduction)[0]
        except InvalidInputError as error:
            raise InvalidInputError(error.cause, "Restore it, or reproduce the claim again.", file=path) from error
        if reproduction.id != claim_id:
            raise InvalidInputError(f"This is a copy of claim {reproduction.id}.", "Remove its folder.", file=path)
        return reproduction

    def save(self, reproduction: Reproduction) -> Reproduction:
        folder, sealed = self.root / reproduction.id, Sealed.of(to_json(reproduction))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / EVIDENCE, [sealed.line("reproduction")])
            write_atomically(folder / MARKDOWN, [render_evidence(reproduction, sealed.sha256).encode()])
        except OSError as error:
            raise unwritable(folder, error) from error
        return reproduction

    @contextmanager
    def locked(self, claim_id: str) -> Iterator[None]:
        """One decision at a time, across processes."""
        try:
            held = FileLock(self.root / claim_id / ".lock").acquire(blocking=False)
        except Timeout:
            raise HoldfireError(f"Claim {claim_id} is being decided elsewhere.", "Wait, then look again.") from None
        with held:
            yield
