"""holdfire nightly, holdfire promote, holdfire history"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from holdfire.cli import completion
from holdfire.cli.options import FleetOption, JsonOption, RunArgument, home
from holdfire.cli.printing import console, print_fields, print_json, print_lines
from holdfire.core.errors import HoldfireError

if TYPE_CHECKING:
    from holdfire.nightly.series import Series
    from holdfire.trials.trial import Progress


def nightly(as_json: JsonOption = False, **given: Any) -> int:
    """Run one night of the fleet, and compare with baselines.

    It evaluates, compares, gates, exports and notifies. Options override the fleet file's `nightly` settings. Exits 2
    for NO_GO or a regression; else 1 for a broken agent or a failed step; else 3 for REVIEW or an inconclusive
    comparison; else 0."""
    from holdfire.flows.launch import launch
    from holdfire.nightly.plan import plan_night
    from holdfire.nightly.report import print_night
    from holdfire.nightly.request import NightRequest

    if given.get("resume") and len(given) > 1:
        raise typer.BadParameter("a night is resumed with its own options. Give no others.", param_hint="--resume")
    plan, begun = plan_night(NightRequest.from_user(given))
    print_lines(["starting Prefect"], sys.stderr)
    with launch() as launcher:
        from holdfire.flows.nightly import flow_for
        from holdfire.nightly.run import NightlyRun

        run = NightlyRun(plan, begun, _watch)
        try:
            state = launcher.call(flow_for(run), run)
            if not run.task_runs:
                state.result()
            is_explained = any(it.step == "flow" for it in run.night.problems)
            if not (is_explained or all(agent.finished for agent in run.night.agents)):
                raise HoldfireError(f"It ended as {state.name}: {state.message}")
        except (KeyboardInterrupt, HoldfireError) as error:
            if not run.task_runs:
                raise
            if isinstance(error, HoldfireError):  # What the night found is stored, and is still printed.
                run.note_problem("flow", error)
    if as_json:
        print_json(run.night)
    else:
        print_night(run.night, console())
    return run.night.exit_code


@contextmanager
def _watch(agent: str) -> Iterator["Progress"]:
    from holdfire.cli.live_progress import live_progress

    print_lines([f"evaluating {agent}"], sys.stderr)
    with live_progress() as progress:
        yield progress


def promote(
    run: RunArgument,
    agent: Annotated[
        str | None,
        typer.Option(metavar="NAME", autocompletion=completion.agents, help="Only for this agent. Default: all."),
    ] = None,
    baselines: Annotated[
        str | None, typer.Option(metavar="PLACE", help="A folder or s3://. Default: what the fleet file says.")
    ] = None,
    fleet: FleetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a run the baseline that nightly compares its agents with, under its label."""
    from holdfire.core.status import Gate
    from holdfire.nightly.plan import place_of
    from holdfire.nightly.promotion import fit_for_baseline, run_to_promote
    from holdfire.provenance.baselines import Baselines

    store = Baselines(place_of("baselines", baselines, fleet))
    stored, report, agents = fit_for_baseline(run_to_promote(run, agent, home()), agent)
    promotions = [store.promote(stored, name) for name in agents]
    for it in report.agents:
        if it.name in agents and it.gate is not Gate.GO_CANDIDATE:
            warning = f"{it.name} is {it.gate} in this run. What it fails here will not count as a regression."
            print_lines([f"holdfire: {warning}"], sys.stderr)
    if as_json:
        promoted = [it.model_dump(mode="json", exclude={"schema_version", "record_files"}) for it in promotions]
        print_fields(baselines=store.place.location, promoted=promoted)
        return
    for done in promotions:
        earlier = f", in place of {done.replaced}" if done.replaced not in (None, done.run_id) else ""
        kind = f"{'told ' * done.told}{done.provenance}"
        print_lines([f"Run {done.run_id} is now the {kind} baseline of {done.agent}{earlier}."])
    print_lines([f"Its evidence is in {store.copy_of(promotions[0]).location}"])


def history(
    place: Annotated[
        str | None,
        typer.Option("--history", metavar="PLACE", help="A folder or s3://. Default: what the fleet file says."),
    ] = None,
    fleet: FleetOption = None,
    nights: Annotated[int | None, typer.Option(min=1, help="How many of the last to show. Default: 60.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild the page of trends across nights, and the page of each night."""
    from holdfire.core.text import counted, listed
    from holdfire.nightly.history import SHOWN_NIGHTS, rebuild_history
    from holdfire.nightly.plan import place_of
    from holdfire.nightly.retirement import fleet_here
    from holdfire.nightly.wording import local_history, outcome

    page = rebuild_history(place_of("history", place, fleet), nights or SHOWN_NIGHTS, fleet_here(fleet))
    if page.unreadable:
        print_lines([f"holdfire: left out, as damaged or too new: {listed(page.unreadable)}"], sys.stderr)
    if as_json:
        described = [_described(series) for series in page.series]
        print_fields(page=page.location, nights=page.nights, unreadable=page.unreadable, series=described)
        return
    for series in page.series:
        flaky = f"; flaky: {listed(it.scenario for it in series.flaky)}" if series.flaky else ""
        count = counted(len(series.points), "night")
        last = "retired" if series.retired else f"last {outcome(series.points[-1].agent)}"
        kind = f"{series.label or 'no label'}{', told' * series.told}"
        print_lines([f"{series.agent} ({kind}): {count}, {last}{flaky}"])
    if not page.series:
        print_lines(["No night is in this history yet. `holdfire nightly` runs one."])
    print_lines(f"History: {it}" for it in dict.fromkeys((page.location, str(local_history()))))


def _described(series: "Series") -> dict[str, Any]:
    from holdfire.nightly.wording import outcome

    nights = [
        {
            "id": point.night.id,
            "result": outcome(point.agent),
            "run_id": run.run_id if (run := point.agent.run) else None,
            "pass_rate": run.totals.pass_rate.value if run else None,
            "cost_usd": run.totals.cost_usd if run else None,
        }
        for point in series.points
    ]
    return {
        "agent": series.agent,
        "provenance": series.label,
        "told": series.told,
        "retired": series.retired,
        "nights": nights,
        "flaky": [*map(asdict, series.flaky)],
    }
