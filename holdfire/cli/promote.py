"""holdfire promote"""

import sys
from typing import Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import FleetOption, JsonOption, RunArgument, home
from holdfire.cli.printing import print_fields, print_lines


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
        print_lines([f"Run {done.run_id} is now the {done.provenance} baseline of {done.agent}{earlier}."])
    print_lines([f"Its evidence is in {store.copy_of(promotions[0]).location}"])
