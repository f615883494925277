"""holdfire list"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption, home
from holdfire.cli.printing import print_fields, print_lines
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import counted, one_line

Rows = list[dict[str, Any]]

_NEWEST_RUNS = 10
"""Each run that is shown has its seals checked and is gated, so showing all takes longer after every night."""


def list_things(
    what: Annotated[
        Literal["scenarios", "agents", "runs"] | None, typer.Argument(help="By default, all three.", show_default=False)
    ] = None,
    suites: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE]...", autocompletion=completion.suites, help="Default: the bundled."),
    ] = None,
    fleet: Annotated[Path | None, typer.Option(metavar="FILE", help="List this fleet's agents too.")] = None,
    every_run: Annotated[bool, typer.Option("--all", help=f"Every run, not only the newest {_NEWEST_RUNS}.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List scenarios, agents and stored runs."""
    stored = _stored_runs() if what in (None, "runs") else []
    shown = stored if every_run else stored[-_NEWEST_RUNS:]
    older = len(stored) - len(shown)
    makers: dict[str, Callable[[], Rows]] = {
        "scenarios": lambda: _scenarios(suites),
        "agents": lambda: _agents(fleet),
        "runs": lambda: [*map(_run, shown)],
    }
    found = {name: make() for name, make in makers.items() if what in (None, name)}
    if as_json:
        print_fields(**found, **({"older_runs": older} if "runs" in found else {}))
        return
    for name, rows in found.items():
        _print_table(name, rows)
    if older:
        print_lines([f"  and {counted(older, 'older run')}; --all lists every run"])


def _scenarios(suites: list[str] | None) -> Rows:
    from holdfire.scenarios.bundled import bundled_suites, outline_bundled

    if suites and not set(suites) <= set(bundled_suites()):
        from holdfire.scenarios.suites import load_suites

        return [{"id": s.id, "suite": suite, "title": s.title} for suite in suites for s in load_suites([suite])]
    return [row for suite in suites or bundled_suites() for row in outline_bundled(suite)]


def _agents(fleet: Path | None) -> Rows:
    from holdfire.fleet.bundled import bundled_agents, named_agents

    own = _fleet_agents(fleet) if fleet else {}
    return [
        {"name": name, "description": description}
        for name, description in (own | bundled_agents() | named_agents() | own).items()
    ]


def _fleet_agents(fleet: Path) -> dict[str, str]:
    from holdfire.fleet.file import FleetFile

    return {name: entry.description or "" for name, entry in FleetFile.read(fleet).fleet.agents.items()}


def _stored_runs() -> list[Path]:
    if not home().exists():
        return []
    from holdfire.provenance.store import list_runs

    return list_runs(home())


def _run(directory: Path) -> dict[str, Any]:
    from holdfire.grading.report import build_report
    from holdfire.provenance.store import load_run

    try:
        report = build_report(load_run(directory))
    except InvalidInputError:
        return {"id": directory.name, "provenance": None, "gate": None, "state": "damaged"}
    return {
        "id": report.run_id,
        "provenance": report.provenance,
        "gate": report.gate,
        "state": "unfinished" if report.interrupted else "finished",
        "suites": report.suites,
        "agents": [agent.name for agent in report.agents],
        "told": report.told,
        "regrade_of": report.regrade_of,
    }


def _cell(key: str, value: Any) -> str:
    if key == "regrade_of":
        return f"regraded from {value}" if value else ""
    if isinstance(value, bool):
        return key * value
    return value if isinstance(value, str) else ", ".join(value or "?")


def _print_table(name: str, rows: Rows) -> None:
    print_lines([f"{name.capitalize()}:" + ("" if rows else " none")])
    cells = [[one_line(_cell(key, value)) for key, value in row.items()] for row in rows]
    widths = [max(len(row[i]) for row in cells if i < len(row)) for i in range(max(map(len, cells), default=0))]
    for row in cells:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
