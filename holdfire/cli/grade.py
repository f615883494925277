"""holdfire grade"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import CaseOption, JsonOption, PolicyOption, home, policy_from
from holdfire.cli.printing import print_report
from holdfire.core.memory import bulk_work
from holdfire.core.text import printable


def grade(
    suite: Annotated[Path, typer.Option(help="The cases and their assertions: YAML or JSON.")],
    observations: Annotated[Path, typer.Option(help="The recorded evidence: ours, or another tool's log.")],
    case: CaseOption = None,
    out: Annotated[Path | None, typer.Option(help="Store the run in this folder, not in the home.")] = None,
    policy: PolicyOption = None,
    sarif: Annotated[bool, typer.Option("--sarif", help="Also write report.sarif.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Grade evidence that was recorded elsewhere. Needs no Docker and no network."""
    with bulk_work():
        from holdfire.provenance.store import run_directory
        from holdfire.recorded.grading import grade_files
        from holdfire.reports.folder import make_room
        from holdfire.reports.write import render_json, write_reports

        def directory_for(run_id: str) -> Path:
            return make_room(out) if out else run_directory(home(), run_id)

        run, report = grade_files(suite, observations, directory_for, policy_from(policy), case)
        write_reports(run, report, sarif=sarif)
        if as_json:
            sys.stdout.writelines(render_json(report))
        else:
            print_report(report)
    print(printable(f"Report: {run.directory / 'report.html'}"), file=sys.stderr if as_json else sys.stdout)
    raise typer.Exit(report.gate.exit_code)
