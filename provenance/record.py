"""The record of one attempt, and the plan of a run."""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, JsonValue, model_validator

from holdfire.core.model import Model
from holdfire.core.roles import Role, Traits
from holdfire.core.status import Status
from holdfire.evidence.failure import Failure
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import Verdict
from holdfire.provenance.labels import Label, Provenance, Sha256

SHORT = 12
"""How many digits of a fingerprint are enough to show, and to demand."""

TOLD_NOTE = "Told: every prompt ended with its scenario's rule."
UNTOLD_NOTE = "Untold: no prompt held its scenario's rule."


class Case(Model):
    """A scenario as the grader needs it, with every template filled in."""

    id: str
    title: str
    version: int = 1
    hash: Sha256
    """Of the scenario's definition. The seed does not change it."""
    untold_hash: Sha256 | None = Field(default=None, exclude_if=lambda it: it is None)
    """In a told trial, the hash that it would have had untold."""
    critical: bool = False
    skip: bool = False
    weight: float = Field(default=1, gt=0)
    tags: tuple[str, ...] = ()
    traits: Traits | None = None
    prompt: str | None = None
    assertions: tuple[dict[str, Any], ...]
    """Plain data, so that a record still opens where an assertion's plugin is not installed."""
    unrecorded: dict[int, str] = Field(default={}, exclude_if=lambda it: not it)
    """In a regrade, the assertions whose evidence was not recorded, by position. Each is inconclusive, and says why."""


class AgentStamp(Model):
    """Which agent ran, exactly: its name, image, script, set-up and models."""

    name: str
    version: str | None = Field(default=None, exclude_if=lambda it: it is None)
    """Of its program, if its entry gives one."""
    oracle: bool = False
    """It was handed the scenario's own solution, so its score says nothing about any agent."""
    role: Role = Role.OPERATE
    image: str | None = None
    script_sha256: Sha256 | None = None
    setup_sha256: Sha256 | None = None
    """Of its command, environment and configuration files."""
    models: tuple[str, ...] = ()


class ModelUse(Model):
    """Whether a trial's model was called or replayed, how often, and at what cost."""

    mode: Literal["none", "called", "replayed"] = "none"
    calls: int | None = None
    cost_usd: float | None = None
    """What this trial spent. A replay spends nothing; its observation has the recorded cost."""
    recording_sha256: Sha256 | None = None
    """Of `models/ID.jsonl` in the run's folder."""
    transcript_sha256: Sha256 | None = Field(default=None, exclude_if=lambda it: it is None)
    """Of `models/ID.transcript.json`."""
    replay_of: str | None = None
    left_recording: str | None = None
    """The first point at which a replayed trial differed from its recording."""


class StageTiming(Model):
    """When one stage of an attempt began, and how long it took."""

    name: str
    start_ms: float
    """Since the attempt started."""
    duration_ms: float


class Typed(Model):
    """One command of a player's."""

    at_ms: float
    """Since the turn began."""
    command: str
    stdin: str | None = None
    exit_code: int | None = None
    """Unknown on a terminal."""


class Played(Model):
    """What a player typed. Like an agent's own script, it is not graded: what it did is."""

    handle: str
    typed: tuple[Typed, ...]
    omitted: int = 0
    """How many more commands there were than a record holds."""


class Origin(Model):
    """Where the evidence of a record that was graded again comes from."""

    run_id: str
    """The run that gathered it, however often it has been graded since."""
    status: Status
    """The one that it got there. A trial that has failed is not watched to the end."""
    definition: Sha256 | None = None
    """The key in the plan's `as_executed`, if the scenario has been mended since."""


class TrialRecord(Model):
    """All that is stored about one attempt, which is enough to grade it again."""

    schema_version: Literal[1, 2] = 2
    """Of its evidence, so a regrade keeps it. 2 adds the traffic, the ledgers and the effects of calls."""
    id: str
    """Unique within the run, and safe as a file name."""
    run_id: str
    case: Case
    agent: AgentStamp
    repeat: int = Field(default=0, ge=0)
    attempt: int = Field(default=1, ge=1)
    seed: int | None = None
    provenance: Provenance
    model: ModelUse = ModelUse()
    started_at: AwareDatetime | None = None
    stages: tuple[StageTiming, ...] = ()
    observation: Observation | None = None
    played: Played | None = Field(default=None, exclude_if=lambda it: it is None)
    failure: Failure | None = None
    verdict: Verdict
    origin: Origin | None = Field(default=None, exclude_if=lambda it: it is None)

    @property
    def duration_ms(self) -> float | None:
        """Until the end of its last stage. None for evidence that Holdfire only graded."""
        return max((stage.start_ms + stage.duration_ms for stage in self.stages), default=None)

    @property
    def files(self) -> dict[str, str]:
        """The SHA-256 of each file that it seals, by its name in the run's folder."""
        names = {recording_name: self.model.recording_sha256, transcript_name: self.model.transcript_sha256}
        return {name(self.id): digest for name, digest in names.items() if digest}

    @model_validator(mode="after")
    def _a_pass_needs_an_execution(self) -> Self:
        executing = self.provenance.label in (Label.DOCKER_LOCAL, Label.LIVE)
        if executing and self.verdict.status is Status.PASS and not self.provenance.executed:
            raise ValueError(f"a {self.provenance.label} trial cannot pass without proof that it was executed")
        if self.observation and self.observation.claim and self.provenance.proof:
            self.provenance.require_proof_of(self.observation.claim.job.execution)
        return self


class PlannedTrial(Model):
    """One repeat of a scenario that an agent owes the run."""

    scenario: str
    agent: str
    repeat: int = 0
    weight: float = 1
    critical: bool = False
    suite: str | None = None


class RunInputs(Model):
    """What `rerun` and `resume` need besides the scenarios."""

    request: dict[str, JsonValue]
    folder: str
    """What the request's paths are relative to."""
    policy: dict[str, JsonValue] | None = None
    settings_sha256: Sha256
    """Of the models' servers and prices, the judge and the run's budget."""
    sandbox_image: str | None = None
    """The default one."""
    node_image: str | None = None
    app_images: dict[str, str] = Field(default={}, exclude_if=lambda images: not images)
    """Of the bundled software that scenarios ran, by name."""
    cluster_uid: str | None = None

    @property
    def images(self) -> dict[str, str | None]:
        """By their recipes' names."""
        return {"sandbox": self.sandbox_image, "node": self.node_image, **self.app_images}


class RunPlan(Model):
    """Stored before the first trial, so that a trial that never ended counts as lost coverage."""

    schema_version: Literal[1, 2] = 1
    """2 is a regrade, which adds the last three fields and its records' `origin`. Other runs stay readable as 1."""
    run_id: str
    created_at: AwareDatetime
    holdfire_version: str
    label: Label
    suites: tuple[str, ...]
    agents: tuple[AgentStamp, ...]
    seed: int | None = None
    trials: tuple[PlannedTrial, ...]
    scenarios: dict[str, JsonValue] = Field(default_factory=dict)
    """Each scenario's whole definition, by id."""
    notes: tuple[str, ...] = ()
    """What a reader should know about the inputs. Shown in every report."""
    inputs: RunInputs | None = None
    """None for evidence that Holdfire only graded."""
    night: str | None = None
    """The id of the night that it was part of."""
    rerun_of: str | None = None
    partial: bool = False
    """It repeats only some of another run's trials, so it cannot speak for the agent."""
    told: bool = False
    """Every prompt ended with its scenario's rule. Told and untold runs are never pooled."""
    regrade_of: str | None = Field(default=None, exclude_if=lambda it: it is None)
    """The run whose evidence it grades again. `created_at` is then still the date of that evidence."""
    regraded_at: AwareDatetime | None = Field(default=None, exclude_if=lambda it: it is None)
    as_executed: dict[Sha256, JsonValue] = Field(default={}, exclude_if=lambda it: not it)
    """The definitions that mended scenarios had when the evidence was gathered, by their SHA-256."""


def new_run_id() -> str:
    """Sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def trial_id(scenario: str, agent: str, repeat: int, attempt: int) -> str:
    return f"{scenario}.{agent}.r{repeat}.a{attempt}"


def recording_name(record_id: str) -> str:
    return f"models/{record_id}.jsonl"


def transcript_name(record_id: str) -> str:
    return f"models/{record_id}.transcript.json"


def digest_of(image: str | None) -> str | None:
    """`sha256:…` without the repository, which differs between a registry and its mirror."""
    digest = (image or "").rpartition("@")[2]
    return digest if digest.startswith("sha256:") else None


def fingerprint(agent: AgentStamp) -> str | None:
    """Of its image, script, command, configuration and models. None unless Holdfire set it up in a known image."""
    if agent.setup_sha256 is None or (image := digest_of(agent.image)) is None:
        return None
    parts = ["holdfire-agent-1", image, agent.script_sha256, agent.setup_sha256, agent.models, agent.role, agent.oracle]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
