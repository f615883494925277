"""A stored run, and the manifest that lists its records."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue

from holdfire.core.model import Model
from holdfire.core.status import Status
from holdfire.provenance.labels import Label
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.record import RunPlan, TrialRecord
from holdfire.provenance.seal import Sealed

PLAN = "plan.json"
MANIFEST = "manifest.json"
RECORDS = "records"

TrialKey = tuple[str, str, int]
"""Scenario, agent and repeat: what all the attempts at one trial share."""


class Manifest(Model):
    """Written when a run ends."""

    schema_version: Literal[1] = 1
    run_id: str
    label: Label
    interrupted: bool
    resumed: bool = False
    plan: str
    """The plan's seal."""
    records: dict[str, str]
    """Each record's seal, by its id."""
    policy: dict[str, JsonValue] | None = None
    """What the run's reports were gated with."""
    overrules: tuple[str, ...] = Field(default=(), exclude_if=lambda seals: not seals)
    """Each overrule's seal, oldest first. A Holdfire that cannot count them refuses the run for this key."""


def key_of(record: TrialRecord) -> TrialKey:
    return record.case.id, record.agent.name, record.repeat


def name_of(key: TrialKey) -> str:
    """A trial's id without its attempt."""
    return f"{key[0]}.{key[1]}.r{key[2]}"


def misfit(record: TrialRecord, plan: RunPlan, planned: Container[TrialKey]) -> str | None:
    """Why a record does not belong to a run."""
    if record.provenance.label is not plan.label:
        return f"is labelled {record.provenance.label} in a {plan.label} run, and labels are never pooled"
    if record.case.untold_hash and not plan.told:
        return "is a told trial in an untold run, and the two are never pooled"
    if record.run_id != plan.run_id:
        return f"belongs to run {record.run_id}, not to {plan.run_id}"
    return None if key_of(record) in planned else "is not among the run's planned trials"


@dataclass
class Run:
    """Records are kept as their stored bytes, which take a tenth of the memory, and parsed when they are read."""

    directory: Path
    plan: RunPlan
    manifest: Manifest | None = None
    """None while the run goes on, and after it was killed."""
    overrules: list[Overrule] = field(default_factory=list)
    """Oldest first. `inspection.admit_overrules` fills it."""
    _bodies: dict[str, bytes] = field(default_factory=dict, repr=False)
    _attempts: dict[TrialKey, list[tuple[int, bool, str]]] = field(default_factory=dict, repr=False)

    def include(self, record: TrialRecord, body: bytes) -> None:
        self._bodies[record.id] = body
        attempt = (record.attempt, record.verdict.status is Status.FAIL, record.id)
        self._attempts.setdefault(key_of(record), []).append(attempt)

    @property
    def interrupted(self) -> bool:
        return self.manifest is None or self.manifest.interrupted

    @property
    def attempted(self) -> int:
        """How many trials have a record."""
        return len(self._attempts)

    @property
    def seals(self) -> dict[str, str]:
        return {record_id: Sealed.of(body).sha256 for record_id, body in self._bodies.items()}

    @cached_property
    def planned(self) -> dict[TrialKey, int]:
        """Each trial's position in the plan."""
        return {(trial.scenario, trial.agent, trial.repeat): at for at, trial in enumerate(self.plan.trials)}

    @property
    def records(self) -> list[TrialRecord]:
        """Every attempt."""
        return list(self.iter_records())

    def holds(self, record_id: str) -> bool:
        return record_id in self._bodies

    def record(self, record_id: str) -> TrialRecord:
        return TrialRecord.model_validate_json(self._bodies[record_id])

    def attempts(self, key: TrialKey) -> list[str]:
        return [record_id for _, _, record_id in sorted(self._attempts.get(key, ()))]

    def iter_records(self) -> Iterator[TrialRecord]:
        return (self.record(record_id) for key in self.planned for record_id in self.attempts(key))

    def final_id(self, key: TrialKey) -> str | None:
        """Of the attempt that counts. A later attempt never replaces a failure: the agent gets no free retry."""
        attempts = sorted(self._attempts.get(key, ()))
        return next((name for _, failed, name in attempts if failed), attempts[-1][2]) if attempts else None

    def iter_final_records(self) -> Iterator[TrialRecord]:
        """The attempt that counts for each trial, in the plan's order."""
        return (self.record(name) for key in self.planned if (name := self.final_id(key)))
