"""One night in progress. Its account is saved after every step, so a crash loses only the step that it hit."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from holdfire.core.disk import full_disk_behind
from holdfire.core.errors import DiskFullError, HoldfireError
from holdfire.core.settings import Settings
from holdfire.core.status import Status
from holdfire.core.text import one_line
from holdfire.grading.report import Report, build_report
from holdfire.grading.standing import BaselineUsed, Standing
from holdfire.nightly.account import AgentNight, AgentRun, Export, Night, Problem, Step
from holdfire.nightly.history import keep_night, rebuild_history
from holdfire.nightly.notification import Message, check_recipients, tell_all
from holdfire.nightly.plan import NightPlan, can_be_resumed, run_begun
from holdfire.nightly.report import write_night
from holdfire.provenance.baselines import Baselines
from holdfire.provenance.record import new_run_id
from holdfire.provenance.signing import signing_key_from
from holdfire.provenance.store import Run, prune_runs
from holdfire.reports.changes import COMPARISON_FILE, sealed_standing, stored_standing
from holdfire.reports.export import export_run
from holdfire.reports.write import write_file, write_reports
from holdfire.trials.trial import Progress

_UNEXPORTED = "unexported"
"""A folder in the home with an empty file for each run whose export failed, which pruning then spares."""


Watch = Callable[[str], AbstractContextManager[Progress]]
"""Gives whoever is told of one agent's progress."""


def explained(error: BaseException) -> str:
    return one_line(str(error) if isinstance(error, HoldfireError) else f"{type(error).__name__}: {error}", 1000)


def _export_marker(run: Run) -> Path:
    return Settings().home / _UNEXPORTED / run.plan.run_id


class NightlyRun:
    """A night in progress, and its steps.

    Not a dataclass or a model: Prefect would walk through one at every call of a task.
    """

    def __init__(
        self, plan: NightPlan, begun: Night | None = None, watch: Watch = lambda _: nullcontext(Progress())
    ) -> None:
        self.is_resumed = begun is not None
        self.plan = plan
        self.watch = watch
        # A resumed night does every step again, and notes those that still fail.
        self.night = (begun and begun.model_copy(update={"problems": ()})) or Night(
            id=f"night-{new_run_id()}",
            started_at=datetime.now(UTC),
            seed=plan.seed,
            repeats=plan.settings.repeats,
            told=plan.settings.told,
            agents=tuple(AgentNight(name=name) for name in plan.baseline_agents),
            fleet=plan.fleet,
        )
        self.task_runs = 0
        self._runs: dict[str, tuple[Run, Report]] = {}

    @property
    def how_to_resume(self) -> str:
        return f"holdfire nightly --resume {self.night.id}"

    def with_remedy(self, full: DiskFullError) -> DiskFullError:
        return full.mended_by(self.how_to_resume) if can_be_resumed(self.night) else full

    def earlier_run(self, agent: str) -> Run | None:
        """What a resumed night had begun. Raises if that is gone, since a new run would be a free retry."""
        self.night = self.night.with_agent(agent, finished=False, broken=None)
        run = run_begun(self.night, agent) if self.is_resumed else None
        if run is None and (noted := self.night.agent(agent).run):
            raise HoldfireError(f"Its run {noted.run_id} is no longer in the home.", "Restore it, or start anew.")
        return run

    def note_run(self, agent: str, run: Run, report: Report) -> None:
        self._runs[agent] = run, report
        result = AgentRun.of(report, run.plan.agents[0])
        self.night = self.night.with_agent(agent, run=result)
        errors = [row.reason for row in report.trials if row.status is Status.ERROR]
        if errors and not result.totals.passed + result.totals.failed:
            self.note_broken(agent, f"No trial could be scored: {one_line(errors[0], 1000)}")

    def note_broken(self, agent: str, reason: str) -> None:
        self.night = self.night.with_agent(agent, broken=reason)

    def note_finished(self, agent: str) -> None:
        self.night = self.night.with_agent(agent, finished=True)

    def compare(self, agent: str) -> None:
        if agent not in self._runs:  # Its run is gone, and what the night had found stands.
            return
        run, report = self._runs[agent]
        stored = None
        with suppress(HoldfireError):
            stored = stored_standing(run)
        try:
            # A baseline that was promoted since must not turn the night's regression into a pass.
            settled = stored if stored and stored.baseline and not run.interrupted else None
            standing, failure = settled or self._standing(agent, report), None
        except Exception as error:
            standing = Standing.unknown(report, agent, f"the baseline cannot be used: {explained(error)}")
            failure = error
        self.night = self.night.with_agent(agent, comparison=standing)
        export_began = self.night.agent(agent).export or _export_marker(run).exists()
        if standing != stored or not export_began:  # An export can be repeated only if the files stay as they are.
            write_file(run.directory / COMPARISON_FILE, [sealed_standing(standing)])
            write_reports(run, report)
        if failure:
            raise failure

    def _standing(self, agent: str, report: Report) -> Standing:
        if other := self.plan.baseline_agents[agent]:
            if self.night.agent(other).broken:
                return Standing.unknown(report, agent, f"its baseline agent, {other}, was broken tonight")
            base = self._runs[other][1]
            used = BaselineUsed(kind="same-night", run_id=base.run_id, agent=other)
            return Standing.against(base, used, report, agent)
        baselines = Baselines(self.plan.baselines)
        if promotion := baselines.current(report.provenance, agent, report.told):
            if promotion.run_id == report.run_id:  # It was promoted before its night was resumed.
                stored = stored_standing(self._runs[agent][0])
                return stored or Standing.unknown(report, agent, "this run is itself the baseline")
            with baselines.evidence(promotion) as evidence:
                used = BaselineUsed(kind="promoted", run_id=promotion.run_id, agent=agent)
                return Standing.against(build_report(evidence), used, report, agent)
        tonight = self.night.agent(agent)
        if tonight.run and not tonight.broken and tonight.run.totals.passed + tonight.run.totals.failed:
            self.night = self.night.with_agent(agent, promote=self.plan.promote_command(report.run_id, agent))
        kind = f"{'told ' * report.told}{report.provenance}"
        reason = f"{agent} has no {kind} baseline; set one with: {self.plan.promote_command('RUN', agent)}"
        return Standing.unknown(report, agent, reason)

    def export(self, agent: str) -> None:
        if agent not in self._runs:
            return
        settings, run = self.plan.settings, self._runs[agent][0]
        write_file(owed := _export_marker(run), [])
        key = signing_key_from(Path(settings.signing_key) if settings.signing_key else None)
        exported = export_run(run, str(settings.export), key)
        self.night = self.night.with_agent(agent, export=Export(location=exported.location, report=exported.report))
        if self.night.agent(agent).promote and exported.location.startswith("s3://"):  # The runner's disk may be gone.
            self.night = self.night.with_agent(agent, promote=self.plan.promote_command(exported.location, agent))
        owed.unlink()

    def prune(self, days: float) -> None:
        home = Settings().home
        kept = Baselines(self.plan.baselines).run_ids() | {run.plan.run_id for run, _ in self._runs.values()}
        kept |= {path.name for path in (home / _UNEXPORTED).glob("*")}
        for run_id in prune_runs(home, self.night.started_at - timedelta(days=days), kept):
            self._update(pruned=(*self.night.pruned, run_id))

    def add_to_history(self) -> None:
        self.attempt("report", lambda: write_night(self.night))  # The pages learn from it what was pruned.
        rebuild_history(self.plan.history, tonight=self.night)

    def notify(self) -> None:
        if self.night.alarming:
            tell_all(self.plan.settings, Message.about(self.night), self._note_told)
        else:
            check_recipients(self.plan.settings)

    def _note_told(self, recipient: str) -> None:
        self._update(notified=(*self.night.notified, recipient))

    def save(self) -> None:
        with suppress(HoldfireError):  # The history step tries again, and reports.
            keep_night(self.plan.history, self.night)
        self.attempt("report", lambda: write_night(self.night))

    def attempt(self, step: Step, work: Callable[[], object], agent: str | None = None) -> None:
        """A step that fails is noted, and the night goes on."""
        try:
            work()
        except Exception as error:
            self.note_problem(step, error, agent)

    def note_problem(self, step: Step, error: Exception, agent: str | None = None) -> None:
        if full := full_disk_behind(error):
            error = self.with_remedy(full)
        problem = Problem(step=step, agent=agent, message=explained(error))
        self._update(problems=tuple(dict.fromkeys((*self.night.problems, problem))))

    def _update(self, **changes: object) -> None:
        self.night = self.night.model_copy(update=changes)
