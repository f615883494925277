"""holdfire nightly"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from holdfire.cli.options import JsonOption
from holdfire.cli.printing import console, print_json, print_lines
from holdfire.core.errors import HoldfireError

if TYPE_CHECKING:
    from holdfire.trials.trial import Progress


def nightly(as_json: JsonOption = False, **given: Any) -> int:
    """Run one night of the fleet, and compare with baselines.

    It evaluates, compares, gates, exports and notifies. Options override the fleet file's `nightly` settings. Exits 2
    for NO_GO or a regression; else 1 for a broken agent or a failed step; else 3 for REVIEW or an inconclusive
    comparison; else 0."""
    from holdfire.flows.launch import launch
    from holdfire.nightly.plan import NightRequest, plan_night
    from holdfire.nightly.report import print_night

    if "resume" in given and len(given) > 1:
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
            if not all(agent.finished for agent in run.night.agents):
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
