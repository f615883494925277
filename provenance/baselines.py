"""Promoted runs, by label and agent. The evidence is copied, so a baseline outlives the disk that its run was on."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import AwareDatetime, Field, StringConstraints, ValidationError
from pydantic_core import to_json

from holdfire.core.disk import writing_to
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.provenance.labels import Label
from holdfire.provenance.overrules import OVERRULES, copy_name, overrule_name
from holdfire.provenance.places import Place, for_each
from holdfire.provenance.run import MANIFEST, PLAN, RECORDS, Run
from holdfire.provenance.seal import Sealed, unseal
from holdfire.provenance.store import load_run

_CURRENT = "current"
_PROMOTE_AGAIN = "Promote a run again with `holdfire promote RUN`."

FileName = Annotated[str, StringConstraints(pattern=r"^[^./][^/]*$")]


class Promotion(Model):
    """Says which run is an agent's baseline under one label, told or untold."""

    schema_version: Literal[1] = 1
    agent: str
    provenance: Label
    run_id: FileName
    promoted_at: AwareDatetime
    replaced: str | None
    """The run that was the baseline before."""
    record_files: tuple[FileName, ...]
    told: bool = False
    overrules: int = Field(default=0, ge=0, le=10**6, exclude_if=lambda count: not count)
    """How many the run had then. Later ones count only once it is promoted again."""

    @property
    def files(self) -> list[str]:
        notes = map(overrule_name, range(1, self.overrules + 1))
        return [PLAN, MANIFEST, *(f"{RECORDS}/{name}" for name in self.record_files), *notes]


class Baselines:
    """`current/LABEL/AGENT.json` names a run, whose copy is in `runs/LABEL/RUN/`. Told: `current/LABEL/told/`."""

    def __init__(self, place: Place) -> None:
        self.place = place

    def promote(self, run: Run, agent: str) -> Promotion:
        try:
            earlier = self.current(run.plan.label, agent, run.plan.told)
        except InvalidInputError:  # Promoting is the remedy for a damaged one.
            earlier = None
        promotion = Promotion(
            agent=agent,
            provenance=run.plan.label,
            run_id=run.plan.run_id,
            promoted_at=datetime.now(UTC),
            replaced=earlier.run_id if earlier else None,
            record_files=tuple(sorted(path.name for path in (run.directory / RECORDS).glob("[!.]*"))),
            told=run.plan.told,
            overrules=len(run.overrules),
        )
        copy = self.copy_of(promotion)
        for_each(promotion.files, lambda name: copy.write(name, (run.directory / name).read_bytes()))
        # Last, so that a promotion that breaks off leaves the old baseline in force.
        pointer = _pointer(run.plan.label, agent, run.plan.told)
        self.place.write(pointer, Sealed.of(to_json(promotion)).line("promotion"))
        return promotion

    def current(self, label: Label, agent: str, told: bool = False) -> Promotion | None:
        return self._read(_pointer(label, agent, told))

    def run_ids(self) -> set[str]:
        """Of every agent's baseline under every label."""
        return {promotion.run_id for name in self.place.names(f"{_CURRENT}/") if (promotion := self._read(name))}

    def copy_of(self, promotion: Promotion) -> Place:
        return self.place.child(f"runs/{promotion.provenance}/{copy_name(promotion.run_id, promotion.overrules)}")

    @contextmanager
    def evidence(self, promotion: Promotion) -> Iterator[Run]:
        """The promoted run, with every seal checked."""
        copy = self.copy_of(promotion)

        def fetch(name: str) -> None:
            if (content := copy.read(name)) is None:
                raise InvalidInputError(f"The baseline has lost {name}.", _PROMOTE_AGAIN, file=copy.location)
            with writing_to(folder):
                Path(folder, name).write_bytes(content)

        with tempfile.TemporaryDirectory() as folder:
            for name in (RECORDS, OVERRULES):
                Path(folder, name).mkdir()
            for_each(promotion.files, fetch)
            try:
                run = load_run(Path(folder))
            except InvalidInputError as error:
                raise InvalidInputError(error.cause, _PROMOTE_AGAIN, file=copy.location) from error
            if (run.plan.run_id, run.plan.label, run.plan.told) != (
                promotion.run_id,
                promotion.provenance,
                promotion.told,
            ):
                raise InvalidInputError("This is not the run that was promoted.", _PROMOTE_AGAIN, file=copy.location)
            yield run

    def _read(self, name: str) -> Promotion | None:
        if (content := self.place.read(name)) is None:
            return None
        sealed, file = unseal(content), f"{self.place.location}/{name}"
        try:
            promotion = Promotion.model_validate_json(sealed.body if sealed else b"")
        except ValidationError as error:
            cause = "The file was edited or damaged, or needs a newer Holdfire."
            raise InvalidInputError(cause, _PROMOTE_AGAIN, file=file) from error
        if name != _pointer(promotion.provenance, promotion.agent, promotion.told):
            raise InvalidInputError(
                "The file belongs to another agent or label, or to the other form.", _PROMOTE_AGAIN, file=file
            )
        return promotion


def _pointer(label: Label, agent: str, told: bool) -> str:
    """The name of an agent in recorded evidence can be anything."""
    return f"{_CURRENT}/{label}/{'told/' * told}{quote(agent, safe='')}.json"
