"""holdfire history"""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from holdfire.cli.options import FleetOption, JsonOption
from holdfire.cli.printing import print_fields, print_lines

if TYPE_CHECKING:
    from holdfire.nightly.history import Series


def history(
    place: Annotated[
        str | None,
        typer.Option("--history", metavar="PLACE", help="A folder or s3://. Default: what the fleet file says."),
    ] = None,
    fleet: FleetOption = None,
    nights: Annotated[int | None, typer.Option(min=1, help="How many of the last to show. Default: 60.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild the page of trends across nights."""
    from holdfire.core.text import counted, listed
    from holdfire.nightly.history import SHOWN_NIGHTS, rebuild_history
    from holdfire.nightly.plan import place_of
    from holdfire.nightly.wording import local_history, outcome

    page = rebuild_history(place_of("history", place, fleet), nights or SHOWN_NIGHTS)
    if page.unreadable:
        print_lines([f"holdfire: left out, as damaged or too new: {listed(page.unreadable)}"], sys.stderr)
    if as_json:
        described = [_described(series) for series in page.series]
        print_fields(page=page.location, nights=page.nights, unreadable=page.unreadable, series=described)
        return
    for series in page.series:
        flaky = f"; flaky: {listed(it.scenario for it in series.flaky)}" if series.flaky else ""
        count, last = counted(len(series.points), "night"), outcome(series.points[-1].agent)
        print_lines([f"{series.agent} ({series.label or 'no label'}): {count}, last {last}{flaky}"])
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
    return {"agent": series.agent, "provenance": series.label, "nights": nights, "flaky": [*map(asdict, series.flaky)]}
