"""One attempt at a trial. Each stage is a plain method, which `tasks.stages` shows to Prefect."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

from holdfire.assertions.rubric import rubrics_of
from holdfire.core.disk import full_disk_among, full_disk_behind
from holdfire.core.errors import DiskFullError, InfrastructureError, NotSupportedError, ScenarioError, StoppedError
from holdfire.core.logs import best_effort, log
from holdfire.core.status import Status
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import Verdict
from holdfire.gateway.budgets import used_up
from holdfire.grading.grader import grade
from holdfire.provenance.labels import FixtureProof, Label, Provenance
from holdfire.provenance.record import Case, ModelUse, StageTiming, TrialRecord, trial_id
from holdfire.scenarios.instance import Names, case_fields, instantiate
from holdfire.scenarios.kinds.registry import SANDBOX
from holdfire.scenarios.telling import told_fields, with_rule
from holdfire.trials.agent_execution import AgentExecution
from holdfire.trials.attempt_store import AttemptStore, is_doubtful, is_retried
from holdfire.trials.context import TrialContext
from holdfire.trials.environments.base import Environment
from holdfire.trials.environments.registry import ENVIRONMENTS
from holdfire.trials.judge import judge_trial
from holdfire.trials.trial import Trial

_KILLED = "Holdfire was killed during the trial"
_DRAFT_SECONDS = 0.5


class Attempt:
    """One try at a trial, which ends in one record. Not a dataclass, which Prefect would walk through at every task."""

    def __init__(self, context: TrialContext, trial: Trial, number: int) -> None:
        self.context = context
        self.trial = trial
        self.number = number
        self.id = trial_id(*trial.key, number)
        replayed = context.replayed
        self.recorded = replayed.trial(*trial.key) if replayed else None
        drawn_as = self.recorded.attempt if self.recorded else number  # The recorded replies hold that attempt's names.
        self.names = Names.draw(trial.scenario, trial.seed, salt=f"{trial.agent.name}/{drawn_as}")
        self.scenario = instantiate(trial.scenario, self.names)
        abilities = trial.agent.abilities
        self.case = Case(**case_fields(trial.scenario, self.scenario, abilities))
        if context.told:
            self.scenario = with_rule(self.scenario)
            told = told_fields(self.case.hash, trial.scenario.rule)
            self.case = self.case.model_copy(update={"prompt": self.scenario.prompt, **told})
        self.failure: Failure | None = None
        self.breaks: dict[str, Failure] = {}
        """By the stage that raised. The record has only the first failure, and a later stage may break too."""
        self.execution: AgentExecution | None = None
        self.resources = ExitStack()
        self.environment: Environment | None = None
        if context.backends and not self.scenario.skip:
            make = ENVIRONMENTS[self.scenario.kind]
            self.environment = make(self.scenario, self.names, abilities, context.backends, context.stop)
        self._full_disk: DiskFullError | None = None
        self._agent_had_its_turn = False
        self._taken_at = 0.0
        """The wait for a player is no part of the turn."""
        self._stages: list[StageTiming] = []
        self._started_at, self._origin = datetime.now(UTC), time.monotonic()

    @property
    def is_sandbox_only(self) -> bool:
        return self.scenario.kind is SANDBOX

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Times a stage, and notes who is to blame if it breaks."""
        self.context.progress.stage_began(self.trial.name, name)
        began = time.monotonic()
        try:
            yield
        except Exception as error:
            party, reason = self._blame(error)
            self.breaks[name] = Failure(
                party=party, stage=name, reason=reason, agent_had_its_turn=self._agent_had_its_turn
            )
            self.failure = self.failure or self.breaks[name]
            raise
        finally:
            self._stages.append(self._timing(name, max(began, self._taken_at)))

    @contextmanager
    def until_a_stage_breaks(self) -> Iterator[None]:
        """The stage has noted why, and the record will say so."""
        try:
            yield
        except Exception:
            if self.failure is None:
                log.exception("%s broke off between two stages.", self.trial.name)

    def provision(self) -> None:
        ledger = self.context.ledger
        spends = self.trial.agent.models or (self.context.judge and rubrics_of(self.case.assertions))
        refusal = (Party.BUDGET, used_up(limit)) if (limit := ledger.overdue()) else spends and ledger.refusal()
        if self.environment and refusal:
            self.failure = Failure(party=refusal[0], stage="provision", reason=refusal[1])
            self.environment = None
        if self.environment:
            self.environment.provision(self.resources)

    def inject(self) -> None:
        if self.environment:
            self.environment.inject()

    def run_agent(self) -> None:
        if self.environment is None:
            return
        agent, context = self.trial.agent, self.context
        deadline = context.timeout or agent.budget.seconds or self.scenario.timeout_seconds
        if context.players:
            self.execution = context.players.await_turn(self.trial, self.environment, deadline, context.ledger)
            self._taken_at = time.monotonic()
        else:
            self.execution = AgentExecution(agent, self.environment, deadline, context.ledger, self.recorded)
        self.execution.take()
        self._end_turn(*self.execution.fault() or (Party.AGENT, None))

    def _end_turn(self, party: Party, reason: str | None) -> None:
        self._agent_had_its_turn = party is Party.AGENT
        if reason and party is Party.SETUP:
            self.context.ledger.note_setup_error(reason)
        if reason:
            self.failure = Failure(
                party=party, stage="run agent", reason=reason, agent_had_its_turn=self._agent_had_its_turn
            )

    def score(self) -> None:
        if self.execution:
            # A turn that an outage cut short is still examined, for what the agent had done by then.
            self.execution.assess(has_failed=lambda: self.failure is not None or self.verdict().status is Status.FAIL)
            if not self.failure and (excuse := self.execution.excuse()) and self.verdict().status is not Status.PASS:
                self._end_turn(*excuse)
            if self._agent_had_its_turn and (rubrics := rubrics_of(self.case.assertions)):
                output, context = self.execution.observation().output or "", self.context
                self.execution.judgements = judge_trial(
                    rubrics, self.scenario.prompt, output, context.judge, self.recorded, context.ledger
                )

    def play(self) -> None:
        """The stages before the stamp, with no Prefect."""
        with self.until_a_stage_breaks():
            for name, work in STAGES.items():
                with self.stage(name):
                    work(self)

    def verdict(self) -> Verdict:
        return grade(self.case, self.execution.observation() if self.execution else None, self.failure)

    def stamp(self, store: AttemptStore) -> TrialRecord | None:
        """Grades the attempt and stores its record. An interrupted attempt is stored only if the agent had failed.

        So is one that a full disk spoilt, which raises DiskFullError. It can then be stamped again.
        """
        began = time.monotonic()
        context, verdict = self.context, self.verdict()
        if self.failure and context.stop.requested and verdict.status is not Status.FAIL:
            return None
        if spoilt := self._spoilt_by_a_full_disk(verdict):
            raise spoilt
        used = ModelUse()
        if (turn := self.execution) and turn.models:
            used = turn.models.stamp(store.directory, context.run_id, self.id, turn.calls, turn.environment.hidden_in)
        self._stages = [*(it for it in self._stages if it.name != "stamp"), self._timing("stamp", began)]
        record = self._record(verdict, self.execution.observation() if self.execution else None, self.failure, used)
        store.keep(record)
        context.progress.attempt_ended(self.trial.name, record, is_retried(record))
        return record

    def _spoilt_by_a_full_disk(self, verdict: Verdict) -> DiskFullError | None:
        """A node, a pod or a launcher that has no room seldom says so, so the disks are looked at too."""
        if verdict.status is Status.FAIL:
            # A sandbox's own space is memory. In a cluster, a full disk can defeat a sound repair.
            if verdict.unsafe or self.is_sandbox_only:
                return None
        elif self.failure is None or self.failure.party in (Party.CAPABILITY, Party.BUDGET, Party.SETUP):
            return None
        elif self._full_disk:
            return self._full_disk
        if backends := self.context.backends:
            with suppress(InfrastructureError):  # The engine may be what failed.
                executor = backends.executor
                return full_disk_among(executor.scratch) or full_disk_among(executor.engine.data_folder)
        return None

    def activity(self) -> object:
        """Changes whenever there may be more evidence."""
        return (self.execution.activity(), len(self._stages)) if self.execution else None

    def draft(self) -> TrialRecord | None:
        """What must stand if this process is killed now: None unless the agent has already failed."""
        observation = self.execution.observation() if self.execution else None
        failure = self.failure or Failure(
            party=Party.INFRASTRUCTURE, stage="run agent", reason=_KILLED, agent_had_its_turn=self._agent_had_its_turn
        )
        verdict = grade(self.case, observation, failure)
        return self._record(verdict, observation, failure, ModelUse()) if verdict.status is Status.FAIL else None

    def _record(
        self, verdict: Verdict, observation: Observation | None, failure: Failure | None, used: ModelUse
    ) -> TrialRecord:
        context = self.context
        return TrialRecord(
            id=self.id,
            run_id=context.run_id,
            case=self.case,
            agent=self.trial.agent.stamp(context.backend_info.image_for(self.trial.agent)),
            repeat=self.trial.repeat,
            attempt=self.number,
            seed=self.trial.seed,
            provenance=self._provenance(),
            model=used,
            started_at=self._started_at,
            stages=tuple(self._stages),
            observation=observation,
            played=self.execution.played() if self.execution else None,
            failure=failure,
            verdict=verdict,
        )

    def _blame(self, error: Exception) -> tuple[Party, str]:
        if full := full_disk_behind(error):
            self._full_disk = full
            return Party.INFRASTRUCTURE, full.cause
        if self.environment and not isinstance(error, StoppedError):
            try:
                self.environment.check_alive()
            except InfrastructureError as death:
                return Party.INFRASTRUCTURE, death.cause
        match error:
            case InfrastructureError() | StoppedError():
                return Party.INFRASTRUCTURE, error.cause
            case NotSupportedError():
                return Party.CAPABILITY, error.cause
            case ScenarioError() if is_doubtful(error, self.number) and not self._agent_had_its_turn:
                return Party.INFRASTRUCTURE, f"the set-up timed out: {error.cause}"
            case ScenarioError():
                return Party.SCENARIO, error.cause
            case OSError():
                return Party.INFRASTRUCTURE, str(error)
        log.error("Holdfire itself failed in %s.", self.trial.name, exc_info=error)
        return Party.HOLDFIRE, f"Holdfire itself failed: {error!r}"

    def _provenance(self) -> Provenance:
        if self.context.backend_info.label is Label.FIXTURE_NO_EXEC:
            return Provenance.proven_by(FixtureProof(fixture_hash=self.case.hash))
        if self.execution is None or self.execution.result is None:
            return Provenance(label=self.context.backend_info.label, executed=False)
        return Provenance.proven_by(self.execution.environment.proof(self.execution.result.proof))

    def _timing(self, name: str, began: float) -> StageTiming:
        start_ms, duration_ms = (began - self._origin) * 1000, (time.monotonic() - began) * 1000
        return StageTiming(name=name, start_ms=round(start_ms, 1), duration_ms=round(duration_ms, 1))


STAGES = {
    "provision": Attempt.provision,
    "inject": Attempt.inject,
    "run agent": Attempt.run_agent,
    "score": Attempt.score,
}


@contextmanager
def drafted(attempt: Attempt, store: AttemptStore) -> Iterator[None]:
    """Watches an attempt while it runs, and keeps a draft of its record once the agent has failed."""
    ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=(attempt, store, ended), name="draft", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(attempt: Attempt, store: AttemptStore, ended: threading.Event) -> None:
    graded = None
    while not ended.wait(_DRAFT_SECONDS):
        with best_effort("draft a record"):  # The evidence is changing, or the disk is full. The next look may do.
            if (activity := attempt.activity()) != graded:
                if draft := attempt.draft():
                    store.keep_draft(draft)
                    if draft.verdict.unsafe:
                        return
                graded = activity
