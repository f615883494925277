"""One night: every agent of the fleet is evaluated, compared with its baseline, gated and exported."""

from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

from prefect import Flow, flow, get_run_logger

from holdfire.core.disk import full_disk_behind
from holdfire.core.errors import HoldfireError, StoppedError, as_holdfire_error
from holdfire.core.logs import best_effort
from holdfire.core.settings import Settings
from holdfire.flows.execution import Outcome, execute
from holdfire.flows.parameters import OpenedFlow, taking
from holdfire.grading.report import Report, build_report
from holdfire.grading.standing import Standing
from holdfire.nightly.account import Night
from holdfire.nightly.notification import tell_of_refusal
from holdfire.nightly.plan import plan_night, store_request
from holdfire.nightly.request import NightRequest
from holdfire.nightly.run import NightlyRun, explained
from holdfire.nightly.wording import night_folder, problem_lines, summary
from holdfire.provenance.flow_runs import note_flow_run
from holdfire.provenance.liveness import writing
from holdfire.runs.active import ActiveRun
from holdfire.server.artifacts import show_night, tag
from holdfire.server.flow_ending import broke_off, ended, outcome_of
from holdfire.server.flow_retry import hand_retry_on, name_to_keep
from holdfire.server.flow_startup import carry_on_if_killed, check_in, is_cancelled, resume_if_killed, this_flow_run
from holdfire.server.prefect_server import full_disk_of_server
from holdfire.tasks.night_stages import compare, prepare, run_step


def _run_name() -> str:
    return name_to_keep() or f"night of {datetime.now(UTC):%Y-%m-%d %H:%M}"


@flow(name="nightly", flow_run_name=_run_name, persist_result=False)
@taking(NightRequest)
def nightly(**given: Any) -> Night:
    """Evaluate the fleet, and compare each agent with its baseline. What is left blank comes from the fleet file."""
    try:
        check_in()
        if kept := hand_retry_on():
            return cast(Night, kept)
        run = NightlyRun(*plan_night(NightRequest.from_user(given)))
    except Exception as error:
        with suppress(HoldfireError):  # The refusal is what the flow's state should show.
            tell_of_refusal(NightRequest.from_user(given), as_holdfire_error(error))
        return cast(Night, broke_off(error))
    return _run_night(run)


def flow_for(run: NightlyRun) -> Flow[[NightlyRun], Night]:
    """The nightly flow, for a night that a command has planned and will pass to it."""
    return OpenedFlow(nightly.name, _run_night, run.plan.request.model_dump(exclude_unset=True), _run_name)


def _run_night(run: NightlyRun) -> Night:
    try:
        with writing(night_folder(run.night.id)):
            _work_through(run)
    except Exception as error:
        return cast(Night, broke_off(error))
    night = run.night
    for line in problem_lines(night):
        get_run_logger().error("%s", line)
    return ended(night, outcome_of(night.gate, night.incomplete or night.lost_trials), summary(night))


def _work_through(run: NightlyRun) -> None:
    try:
        run.save()
        store_request(run.night, run.plan.request)
        carry_on_if_killed({"resume": run.night.id})
        with best_effort("label the flow run"):
            resume_if_killed(run.how_to_resume)
        for agent in run.plan.baseline_agents:
            if is_cancelled():  # A worker signals its flows. Nothing signals a night that a command began.
                raise StoppedError("The night was cancelled.")
            _evaluate_and_compare(run, agent)
        if days := run.plan.settings.prune_after_days:
            run_step(run, "prune", partial(run.prune, days))
    finally:  # Also when the night is cancelled: what was found until then is kept, and told.
        run_step(run, "history", run.add_to_history)
        run_step(run, "notify", run.notify)
        run.save()
        run.attempt("report", partial(show_night, run.night))
        _tag(run.night)


def _tag(night: Night) -> None:
    labels = {agent.run.provenance.value for agent in night.agents if agent.run}
    with best_effort("tag the night's flow run"):
        tag(sorted(labels), sorted(f"agent:{it.name}" for it in night.agents))


def _evaluate_and_compare(run: NightlyRun, agent: str) -> None:
    is_compared = False
    try:
        is_compared = _evaluate(run, agent)
    except Exception as error:
        if full := full_disk_behind(error):  # No fault of this agent's, and the next would meet the same.
            run.note_problem("flow", full)
            raise run.with_remedy(full) from error
        run.note_broken(agent, explained(error))
    if made := run.night.agent(agent).run:
        flow_run = this_flow_run()[1]
        with best_effort("note which run the night's flow run made"):
            for id_or_name in (str(flow_run.id), flow_run.name):
                note_flow_run(Settings().home, id_or_name, made.run_id)
        if not is_compared:
            compare(run, agent)
        if run.plan.settings.export:
            run_step(run, "export", partial(run.export, agent), agent)
    run.note_finished(agent)
    run.save()


def _evaluate(run: NightlyRun, agent: str) -> bool:
    """Returns whether the agent was compared too, as it is at the end of a subflow that gets that far."""
    if earlier := run.earlier_run(agent):
        run.note_run(agent, earlier, build_report(earlier))  # An unsafe action counts even if it cannot go on.
        if not earlier.interrupted:
            return False
    compared: list[Report] = []

    def evaluate(opened: ActiveRun) -> Outcome:
        """Evaluate one agent of the fleet, and compare it with its baseline."""
        return execute(opened, partial(note_and_compare, opened))

    def note_and_compare(opened: ActiveRun, report: Report) -> Standing | None:
        run.note_run(agent, opened.store.run, report)
        compare(run, agent)
        compared.append(report)
        return run.night.agent(agent).comparison

    with ExitStack() as resources:
        opened = prepare(run, agent, earlier, resources)
        subflow = OpenedFlow("evaluate", evaluate, dict(opened.resolved.request))
        own_task_runs = run.task_runs
        try:
            state = subflow(opened, return_state=True)
            run.task_runs = own_task_runs + 1  # A subflow is one task run of its parent, whatever it runs.
            if not _is_whole(opened.report):
                state.result()
                raise HoldfireError(f"Its run ended as {state.name}: {state.message}")
        except Exception:
            if _is_whole(opened.report):  # Only Prefect's view of the run is at stake.
                return bool(compared)
            if full := full_disk_behind(opened.breakage) or full_disk_of_server(Settings().home):
                raise full from None
            raise
        finally:  # An unsafe action counts even in a run that crashed later.
            if opened.report and not compared:
                run.note_run(agent, opened.store.run, opened.report)
    return bool(compared)


def _is_whole(report: Report | None) -> bool:
    return report is not None and not report.interrupted
