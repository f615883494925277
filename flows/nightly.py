"""One night: every agent of the fleet is evaluated, compared with its baseline, gated and exported."""

from contextlib import ExitStack, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, cast

from prefect import flow, get_run_logger
from pydantic import Field

from holdfire.core.errors import HoldfireError, StoppedError, as_holdfire_error
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.flows.evaluate import evaluate
from holdfire.flows.execution import PREPARED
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

PREPARED_SHIFT: ContextVar[NightlyRun | None] = ContextVar("prepared_shift", default=None)
"""The command line reads the fleet file first, so that a bad one is refused before Prefect starts."""


@flow(name="nightly", flow_run_name=lambda: f"night of {datetime.now(UTC):%Y-%m-%d %H:%M}", persist_result=False)
def nightly(
    fleet: str = "fleet.yaml",
    agents: tuple[str, ...] = (),
    suites: tuple[str, ...] = (),
    repeats: Annotated[int, Field(ge=1, le=10_000)] | None = None,
    seed: Annotated[int, Field(ge=0)] | None = None,
    jobs: Annotated[int, Field(ge=1, le=256)] | None = None,
    policy: str | None = None,
    baseline_agent: str | None = None,
    baselines: str | None = None,
    history: str | None = None,
    export: str | None = None,
    signing_key: str | None = None,
    webhook_variable: str | None = None,
    webhook_secret: str | None = None,
    notification_block: str | None = None,
    prune_after_days: Annotated[float, Field(gt=0)] | None = None,
    no_exec: bool = False,
    executor: ExecutorName | None = None,
    kube_context: str | None = None,
    kubeconfig: str | None = None,
    registry: str | None = None,
    accept_open_network: bool | None = None,
    substitutes: tuple[str, ...] = (),
    dask: str | None = None,
    resume: str | None = None,
) -> Night:
    """Evaluate the fleet, and compare each agent with its baseline. What is left blank comes from the fleet file.

    Args:
        fleet: The path of the fleet file.
        agents: Only these agents of the fleet, and those that they are compared with.
        suites: Bundled suites or paths, in place of each agent's own.
        repeats: Trials of each scenario for each agent. By default 3.
        seed: Fixes the names and markers, which all agents share. By default it is random, and recorded.
        jobs: Trials at a time.
        policy: The path of a gate policy. By default policy.yaml beside the fleet file.
        baseline_agent: Compare all the others with this agent of the fleet, and not with promoted runs.
        baselines: Where promoted runs are kept: a folder, or s3://BUCKET/PREFIX.
        history: Where the history is kept: a folder, or s3://BUCKET/PREFIX.
        export: Where each run is exported to: a folder, or s3://BUCKET/PREFIX.
        signing_key: The path of an Ed25519 private key that signs the exports.
        webhook_variable: The name of the worker's environment variable that holds a webhook's URL. Never the URL.
        webhook_secret: The name of the Secret block that holds a webhook's URL. Never the URL.
        notification_block: A notification block, as TYPE/NAME, such as slack-webhook/platform.
        prune_after_days: Delete finished runs that are older than this, but never a baseline. By default none is.
        no_exec: Walk the flow without running anything. The label is fixture-no-exec.
        executor: Where the plans of claim contracts run.
        kube_context: Run on this cluster of yours. The label is live.
        kubeconfig: The path of the file that holds that context.
        registry: Where that cluster pulls the workload images from.
        accept_open_network: Go on although that cluster does not enforce NetworkPolicy. This is recorded.
        substitutes: Images to use in place of those that peers' tasks name, as WANTED=YOURS.
        dask: The address of a Dask scheduler, or a number of worker processes to start here.
        resume: The id of a night that was cut short, to carry on with its own parameters.
    """
    parameters = dict(locals())
    try:
        nightly_run = _shift(parameters)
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
            _take_turn(nightly_run, agent)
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
    with suppress(Exception):
        client.update_flow_run(
            flow_run.id, tags={*flow_run.tags, *labels, *(f"agent:{it.name}" for it in night.agents)}
        )


def _shift(parameters: dict[str, Any]) -> NightlyRun:
    resume = parameters.pop("resume")
    try:
        check_in()
        return PREPARED_SHIFT.get() or NightlyRun(*plan_night(parameters, resume))
    except Exception as error:
        with suppress(HoldfireError):  # The refusal is what the flow's state should show.
            tell_of_refusal(NightRequest.of(parameters), as_holdfire_error(error))
        raise


def _take_turn(nightly_run: NightlyRun, agent: str) -> None:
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
        resources.callback(PREPARED.reset, PREPARED.set(active))
        try:
            state = evaluate(**dict(active.resolved.request), return_state=True)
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
