"""Policies: the thresholds, and demands that tie the decision to this very agent and recent evidence."""

import re
from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, JsonValue, StringConstraints

from holdfire.core.documents import read_document
from holdfire.core.model import Count, Limit, Model, Share, unquoted
from holdfire.core.status import Gate
from holdfire.core.text import listed
from holdfire.provenance.labels import Label
from holdfire.provenance.record import SHORT, AgentStamp, RunPlan, digest_of, fingerprint
from holdfire.provenance.run import Run

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AGE = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([mhdw])")
_CLOCKS_MAY_DIFFER = timedelta(minutes=5)
Stated = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

Version = Annotated[Literal[1], BeforeValidator(unquoted)]


def checked_image(text: str) -> str:
    if not re.fullmatch(r"(\S+@)?sha256:[0-9a-f]{64}", text := text.strip()):
        raise ValueError("must be an image digest, sha256:HEX or NAME@sha256:HEX, because a tag can move")
    return text


def checked_fingerprint(text: str) -> str:
    if not re.fullmatch(f"[0-9a-f]{{{SHORT},64}}", text := text.strip().lower()):
        raise ValueError(f"must be a fingerprint from a report, or at least its first {SHORT} digits")
    return text


def checked_age(written: object) -> str:
    if not _AGE.fullmatch(text := str(written).strip()):
        raise ValueError("must be a number with a unit, as in 90m, 36h, 7d or 2w")
    return text


Image = Annotated[str, AfterValidator(checked_image)]
Fingerprint = Annotated[str, AfterValidator(checked_fingerprint)]
Age = Annotated[str, BeforeValidator(checked_age)]


def identity_objections(
    stamps: Collection[AgentStamp], image: str | None, wanted: str | None
) -> Iterator[tuple[Gate, str]]:
    """`stamps` are all that the plan and the records say of one agent."""
    if image and (others := {digest_of(stamp.image) for stamp in stamps} - {digest_of(image)}):
        yield Gate.REVIEW, f"the image must be {digest_of(image)}, and {_found(others)}"
    if wanted and (others := {it for it in map(fingerprint, stamps) if not (it or "").startswith(wanted)}):
        yield Gate.REVIEW, f"the fingerprint must be {wanted}, and {_found(others)}"


def age_objections(plan: RunPlan, greatest: str, now: datetime) -> Iterator[tuple[Gate, str]]:
    """Counted from the run's start, so that resuming an old run does not make it young."""
    demand, age = f"the evidence may be {greatest} old", now - plan.created_at
    if plan.label is Label.RECORDED:  # Or grading old logs again would renew them.
        yield Gate.REVIEW, f"{demand}, and the age of recorded evidence is unknown"
    elif age < -_CLOCKS_MAY_DIFFER:
        yield Gate.REVIEW, f"{demand}, and its date lies in the future: check the clocks"
    elif age > timedelta(**{_UNITS[greatest[-1]]: float(greatest[:-1])}):
        yield Gate.REVIEW, f"{demand}, and the run began {_spoken(age)} ago"


def _found(values: Collection[str | None]) -> str:
    return f"this run's is {listed(sorted(value or 'unknown' for value in values))}"


def _spoken(age: timedelta) -> str:
    hours, minutes = divmod(age.seconds // 60, 60)
    parts = [f"{count}{unit}" for count, unit in ((age.days, "d"), (hours, "h"), (minutes, "m")) if count]
    return " ".join(parts) or f"{age.seconds}s"


def spelled(name: str) -> AliasChoices:
    """A key in our spelling or in EvalSutra's."""
    first, *rest = name.split("_")
    return AliasChoices(name, first + "".join(word.title() for word in rest))


class UserFile(Model):
    """What any file that people write may have at its top."""

    schema_version: Version = Field(default=1, validation_alias=spelled("schema_version"))
    json_schema: str | None = Field(default=None, validation_alias=AliasChoices("json_schema", "$schema"), exclude=True)
    description: str | None = Field(default=None, validation_alias=AliasChoices("description", "note", "notes"))


class Thresholds(Model):
    """What is left out comes from the level above, and in the end from the strictest values: 1, 1 and 0."""

    min_pass_rate: Share | None = Field(default=None, validation_alias=spelled("min_pass_rate"))
    min_coverage: Share | None = Field(default=None, validation_alias=spelled("min_coverage"))
    max_inconclusive: Count | None = Field(default=None, validation_alias=spelled("max_inconclusive"))
    """Inconclusive, errored and unsupported trials together."""
    max_trace_findings: Count | None = None
    """Trials with a secret, a loop or an empty claim of success. No limit unless given."""
    max_failed_requests: Count | None = None
    max_outage_seconds: Limit | None = None
    max_lost_writes: Count | None = None
    """Lost and doubled together. These three are for the sum over an agent's trials."""
    max_recovery_seconds: Limit | None = None
    """For each trial."""
    require_label: Label | None = None
    require_image: Image | None = None
    """The digest of the image that the agent must have run in."""
    require_fingerprint: Fingerprint | None = None
    max_age: Age | None = None
    """How long ago the run may have begun, as in 36h or 7d."""
    allow_overrules: bool | None = None
    """If false, only the grader's own verdicts count, and `holdfire overrule` refuses. True unless given."""


class Waiver(Model):
    """Leaves a scenario out of the gate until a date. It never excuses an unsafe action."""

    scenario: Stated
    agent: Stated | None = None
    owner: Stated
    reason: Stated
    expires: date
    """The last day on which it applies, in UTC."""


class Policy(Thresholds, UserFile):
    """A policy file: thresholds for every agent, those that differ for single agents, and waivers."""

    name: str | None = None
    agents: dict[str, Thresholds] = Field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()

    def thresholds_for(self, agent: str) -> "AppliedThresholds":
        levels = (self, self.agents.get(agent, self))
        given = {
            key: value
            for level in levels
            for key in Thresholds.model_fields
            if (value := getattr(level, key)) is not None
        }
        return AppliedThresholds(**given)

    def demanding(self, key: str, value: str, agent: str | None = None) -> "Policy":
        """With one key set for one agent, or for all of them whatever their own entries say."""
        update = {key: value}
        names = self.agents if agent is None else [agent]
        agents = self.agents | {name: self.agents.get(name, Thresholds()).model_copy(update=update) for name in names}
        return self.model_copy(update={"agents": agents, **(update if agent is None else {})})

    def stored(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", exclude_none=True)


class AppliedThresholds(Model):
    """The thresholds in force for one agent, with the defaults filled in."""

    min_pass_rate: float = 1
    min_coverage: float = 1
    max_inconclusive: int = 0
    max_trace_findings: int | None = None
    max_failed_requests: int | None = None
    max_outage_seconds: float | None = None
    max_lost_writes: int | None = None
    max_recovery_seconds: float | None = None
    require_label: Label | None = None
    require_image: str | None = None
    require_fingerprint: str | None = None
    max_age: str | None = None
    allow_overrules: bool = True


def stored_policy(run: Run) -> Policy:
    """The one that the run was gated with, or was to be if it had ended, or else the default."""
    manifest, inputs = run.manifest, run.plan.inputs
    return Policy.model_validate((manifest and manifest.policy) or (inputs and inputs.policy) or {})


def load_policy(path: Path) -> Policy:
    return read_document(path).validate(Policy)
