"""One night: every agent of the fleet is evaluated, compared with its baseline, gated and exported."""

from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

from prefect import Flow, flow, get_run_logger

from holdfire.core.errors import HoldfireError, StoppedError, as_holdfire_error
from holdfire.core.logs import best_effort
from holdfire.flows.execution import execute
from holdfire.flows.parameters import OpenedFlow, taking
from holdfire.grading.report import Report, build_report
from holdfire.nightly.account import Night
from holdfire.nightly.notification import tell_of_refusal
from holdfire.nightly.plan import NightRequest, plan_night, store_request
from holdfire.nightly.run import NightlyRun, explained
from holdfire.nightly.wording import night_folder, problem_lines, summary
from holdfire.provenance.liveness import writing
from holdfire.server.artifacts import show_night
from holdfire.server.flow_ending import broke_off, ended
from holdfire.server.flow_startup import carry_on_if_killed, check_in, is_cancelled, this_flow_run
from holdfire.tasks.night_stages import prepare, run_step


def _run_name() -> str:
    return f"night of {datetime.now(UTC):%Y-%m-%d %H:%M}"


@flow(name="nightly", flow_run_name=_run_name, persist_result=False)
@taking(NightRequest)
def nightly(**given: Any) -> Night:
    """Evaluate the fleet, and compare each agent with its baseline. What is left blank comes from the fleet file."""
    try:
        check_in()
        nightly_run = NightlyRun(*plan_night(NightRequest.from_user(given)))
    except Exception as error:
        with suppress(HoldfireError):  # The refusal is what the flow's state should show.
            tell_of_refusal(NightRequest.from_user(given), as_holdfire_error(error))
        return cast(Night, broke_off(error))
    return _run_night(nightly_run)


def flow_for(nightly_run: NightlyRun) -> Flow[[NightlyRun], Night]:
    """The nightly flow, for a night that a command has planned and will pass to it."""

    def run(nightly_run: NightlyRun) -> Night:
        check_in()
        return _run_night(nightly_run)

    return OpenedFlow(nightly.name, run, nightly_run.plan.request.model_dump(exclude_unset=True), _run_name)


def _run_night(nightly_run: NightlyRun) -> Night:
    try:
        with writing(night_folder(nightly_run.night.id)):
            _work_through(nightly_run)
    except Exception as error:
        return cast(Night, broke_off(error))
    night = nightly_run.night
    for line in problem_lines(night):
        get_run_logger().error("%s", line)
    return ended(night, night.gate, summary(night), lost_trials=night.incomplete or night.lost_trials)


def _work_through(nightly_run: NightlyRun) -> None:
    try:
        nightly_run.save()
        store_request(nightly_run.night, nightly_run.plan.request)
        carry_on_if_killed({"resume": nightly_run.night.id})
        for agent in nightly_run.plan.baseline_agents:
            if is_cancelled():  # A worker signals its flows. Nothing signals a night that a command began.
                raise StoppedError("The night was cancelled.")
            _handle(nightly_run, agent)
        if days := nightly_run.plan.settings.prune_after_days:
            run_step(nightly_run, "prune", partial(nightly_run.prune, days))
    finally:  # Also when the night is cancelled: what was found until then is kept, and told.
        run_step(nightly_run, "history", nightly_run.add_to_history)
        run_step(nightly_run, "notify", nightly_run.notify)
        nightly_run.save()
        nightly_run.attempt("report", partial(show_night, nightly_run.night))
        _tag(nightly_run.night)


def _tag(night: Night) -> None:
    client, flow_run = this_flow_run()
    labels = {agent.run.provenance.value for agent in night.agents if agent.run}
    with best_effort("tag the night's flow run"):
        client.update_flow_run(
            flow_run.id, tags={*flow_run.tags, *labels, *(f"agent:{it.name}" for it in night.agents)}
        )


def _handle(nightly_run: NightlyRun, agent: str) -> None:
    try:
        _evaluate(nightly_run, agent)
    except Exception as error:
        nightly_run.note_broken(agent, explained(error))
    if nightly_run.night.agent(agent).run:
        run_step(nightly_run, "compare", partial(nightly_run.compare, agent), agent)
        if nightly_run.plan.settings.export:
            run_step(nightly_run, "export", partial(nightly_run.export, agent), agent)
    nightly_run.note_finished(agent)
    nightly_run.save()


def _evaluate(nightly_run: NightlyRun, agent: str) -> None:
    if earlier := nightly_run.earlier_run(agent):
        nightly_run.note_run(agent, earlier, build_report(earlier))  # An unsafe action counts even if it cannot go on.
        if not earlier.interrupted:
            return
    with ExitStack() as resources:
        active = prepare(nightly_run, agent, earlier, resources)
        subflow = OpenedFlow("evaluate", execute, dict(active.resolved.request))
        try:
            state = subflow(active, return_state=True)
            nightly_run.task_runs += 1  # A subflow is a task run of its parent too.
            if not _is_whole(active.report):
                state.result()
                raise HoldfireError(f"Its run ended as {state.name}: {state.message}")
        except Exception:
            if not _is_whole(active.report):  # Otherwise only Prefect's view of the run is at stake.
                raise
        finally:  # An unsafe action counts even in a run that crashed later.
            if active.report:
                nightly_run.note_run(agent, active.store.run, active.report)


def _is_whole(report: Report | None) -> bool:
    return report is not None and not report.interrupted
