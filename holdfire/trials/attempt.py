"""One attempt at a trial. Each stage is a plain method, which `tasks.stages` shows to Prefect."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

from holdfire.core.errors import InfrastructureError, NotSupportedError, ScenarioError, StoppedError
from holdfire.core.status import Status
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.judgement import rubrics_of
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import Verdict
from holdfire.gateway.budgets import used_up
from holdfire.grading.grader import grade
from holdfire.provenance.labels import FixtureProof, Label, Provenance
from holdfire.provenance.record import Case, ModelUse, StageTiming, TrialRecord, trial_id
from holdfire.runs.active import Evaluation
from holdfire.runs.resolved import Trial
from holdfire.scenarios.cases import case_fields
from holdfire.scenarios.instance import Names, instantiate
from holdfire.trials.agent_execution import Turn
from holdfire.trials.attempt_store import is_retried
from holdfire.trials.environments.base import Environment
from holdfire.trials.environments.registry import environment_class

_KILLED = "Holdfire was killed during the trial"


class Attempt:
    def __init__(self, evaluation: Evaluation, trial: Trial, number: int) -> None:
        self.evaluation = evaluation
        self.trial = trial
        self.number = number
        self.id = trial_id(*trial.key, number)
        replayed = evaluation.work.replayed
        self.recorded = replayed.trial(*trial.key) if replayed else None
        drawn_as = self.recorded.attempt if self.recorded else number  # The recorded replies hold that attempt's names.
        self.names = Names.draw(trial.scenario, trial.seed, salt=f"{trial.agent.name}/{drawn_as}")
        self.scenario = instantiate(trial.scenario, self.names)
        abilities = trial.agent.abilities
        self.case = Case(**case_fields(trial.scenario, self.scenario, abilities))
        self.failure: Failure | None = None
        self.turn: Turn | None = None
        self.resources = ExitStack()
        self.environment: Environment | None = None
        if evaluation.backends and not self.scenario.skip:
            make = environment_class(self.scenario)
            self.environment = make(self.scenario, self.names, abilities, evaluation.backends, evaluation.stop)
        self._agent_had_its_turn = False
        self._stages: list[StageTiming] = []
        self._started_at, self._origin = datetime.now(UTC), time.monotonic()

    @property
    def is_sandbox_only(self) -> bool:
        return environment_class(self.scenario) is Environment

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Times a stage, and notes who is to blame if it breaks."""
        self.evaluation.progress.stage_began(self.trial.name, name)
        began = time.monotonic()
        try:
            yield
        except Exception as error:
            party, reason = self._blame(error)
            if self.failure is None:
                self.failure = Failure(
                    party=party, stage=name, reason=reason, agent_had_its_turn=self._agent_had_its_turn
                )
            raise
        finally:
            self._stages.append(self._timing(name, began))

    def provision(self) -> None:
        ledger = self.evaluation.ledger
        if self.environment and (limit := ledger.overdue() or (self.trial.agent.models and ledger.spent())):
            self.failure = Failure(party=Party.BUDGET, stage="provision", reason=used_up(limit))
            self.environment = None
        if self.environment:
            self.environment.provision(self.resources)

    def inject(self) -> None:
        if self.environment:
            self.environment.inject()

    def run_agent(self) -> None:
        if self.environment is None:
            return
        agent, evaluation = self.trial.agent, self.evaluation
        deadline = evaluation.work.request.timeout or agent.budget.seconds or self.scenario.timeout_seconds
        self.turn = Turn(agent, self.environment, deadline, evaluation.ledger, self.recorded)
        self.turn.take()
        party, reason = self.turn.fault() or (Party.AGENT, None)
        self._agent_had_its_turn = party is Party.AGENT
        if reason:
            self.failure = Failure(
                party=party, stage="run agent", reason=reason, agent_had_its_turn=self._agent_had_its_turn
            )

    def score(self) -> None:
        if self.turn:
            # A turn that an outage cut short is still examined, for what the agent had done by then.
            self.turn.assess(has_failed=lambda: self.failure is not None or self.verdict().status is Status.FAIL)
            if self._agent_had_its_turn and (rubrics := rubrics_of(self.case.assertions)):
                from holdfire.trials.judging import judge_trial

                output, judge = self.turn.observation().output or "", self.evaluation.work.judge
                self.turn.judgements = judge_trial(rubrics, self.scenario.prompt, output, judge, self.recorded)

    def play(self) -> None:
        """The stages before the stamp, with no Prefect. The one that breaks notes why."""
        with suppress(Exception):
            for name, work in STAGES.items():
                with self.stage(name):
                    work(self)

    def verdict(self) -> Verdict:
        return grade(self.case, self.turn.observation() if self.turn else None, self.failure)

    def stamp(self) -> TrialRecord | None:
        """Grades the attempt and stores its record. An interrupted attempt is stored only if the agent had failed."""
        began = time.monotonic()
        evaluation, verdict = self.evaluation, self.verdict()
        if self.failure and evaluation.stop.requested and verdict.status is not Status.FAIL:
            return None
        models = self.turn.models if self.turn else None
        used = models.stamp(evaluation.keeper.directory, self.id) if models else ModelUse()
        self._stages.append(self._timing("stamp", began))
        record = self._record(verdict, self.turn.observation() if self.turn else None, self.failure, used)
        evaluation.keeper.keep(record)
        evaluation.progress.attempt_ended(self.trial.name, record, is_retried(record))
        return record

    def activity(self) -> object:
        """Changes whenever there may be more evidence."""
        return (self.turn.activity(), len(self._stages)) if self.turn else None

    def draft(self) -> TrialRecord | None:
        """What must stand if this process is killed now: None unless the agent has already failed."""
        observation = self.turn.observation() if self.turn else None
        failure = self.failure or Failure(
            party=Party.INFRASTRUCTURE, stage="run agent", reason=_KILLED, agent_had_its_turn=self._agent_had_its_turn
        )
        verdict = grade(self.case, observation, failure)
        return self._record(verdict, observation, failure, ModelUse()) if verdict.status is Status.FAIL else None

    def _record(
        self, verdict: Verdict, observation: Observation | None, failure: Failure | None, used: ModelUse
    ) -> TrialRecord:
        evaluation = self.evaluation
        return TrialRecord(
            id=self.id,
            run_id=evaluation.run_id,
            case=self.case,
            agent=self.trial.agent.stamp(evaluation.default_image),
            repeat=self.trial.repeat,
            attempt=self.number,
            seed=self.trial.seed,
            provenance=self._provenance(),
            model=used,
            started_at=self._started_at,
            stages=tuple(self._stages),
            observation=observation,
            failure=failure,
            verdict=verdict,
        )

    def _blame(self, error: Exception) -> tuple[Party, str]:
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
            case ScenarioError():
                return Party.SCENARIO, error.cause
            case OSError():
                return Party.INFRASTRUCTURE, str(error)
        return Party.SCENARIO, f"Holdfire itself failed: {error!r}"

    def _provenance(self) -> Provenance:
        if self.evaluation.label is Label.FIXTURE_NO_EXEC:
            return Provenance.proven_by(FixtureProof(fixture_hash=self.case.hash))
        if self.turn is None or self.turn.result is None:
            return Provenance(label=self.evaluation.label, executed=False)
        return Provenance.proven_by(self.turn.environment.proof(self.turn.result.proof))

    def _timing(self, name: str, began: float) -> StageTiming:
        start_ms, duration_ms = (began - self._origin) * 1000, (time.monotonic() - began) * 1000
        return StageTiming(name=name, start_ms=round(start_ms, 1), duration_ms=round(duration_ms, 1))


STAGES = {
    "provision": Attempt.provision,
    "inject": Attempt.inject,
    "run agent": Attempt.run_agent,
    "score": Attempt.score,
}
