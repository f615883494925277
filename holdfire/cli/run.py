"""holdfire run, holdfire rerun, holdfire resume"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption, Names, RunArgument, open_run
from holdfire.cli.printing import print_lines, print_report
from holdfire.core.disk import writing_to
from holdfire.core.errors import DiskFullError

if TYPE_CHECKING:
    from holdfire.grading.report import Report
    from holdfire.runs.resolved import ResolvedRun


def run(as_json: Annotated[bool, typer.Option("--json", help="Print report.json.")] = False, **given: Any) -> int:
    """Evaluate agents on scenarios, and gate the result."""
    from holdfire.cli.live_progress import live_progress
    from holdfire.runs.request import RunRequest
    from holdfire.runs.resolved import resolve

    with live_progress() as progress:
        resolved = resolve(RunRequest.from_user(given), progress.preparing)
    return _carry_out(resolved, as_json)


def rerun(
    run: RunArgument,
    scenario: Annotated[Names, typer.Option(metavar="ID", help="Only this scenario. Repeatable.")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only the trials that failed or ended in an error.")] = False,
    agent: Annotated[
        Names,
        typer.Option(
            autocompletion=completion.agents, help="Try this agent, as it is now, on the same work. Repeatable."
        ),
    ] = None,
    as_json: JsonOption = False,
    **given: Any,
) -> int:
    """Repeat a run's trials as a new, linked run.

    It has the first one's seed, images and scenarios."""
    from holdfire.runs.rerunning import resolve_rerun

    stored, scenarios, agents = open_run(run), tuple(scenario or ()), tuple(agent or ())
    shown = {"run": stored.plan.run_id, "scenarios": scenarios, "failed": failed, "agents": agents, **given}
    return _carry_out(resolve_rerun(stored, scenarios, failed, agents, **given), as_json, shown)


def resume(run: RunArgument, as_json: JsonOption = False, **given: Any) -> int:
    """Finish an interrupted run. No finished trial is repeated or changed."""
    from holdfire.grading.report import build_report
    from holdfire.provenance.locating import refuse_changing
    from holdfire.reports.write import write_reports
    from holdfire.runs.resuming import resolve_resume

    stored = open_run(run)
    refuse_changing(stored.directory, run)
    if stored.interrupted:
        return _carry_out(resolve_resume(stored, **given), as_json, {"run": stored.plan.run_id, **given})
    print(f"Run {stored.plan.run_id} had already finished.", file=sys.stderr)
    with _ending(stored.plan.run_id):
        write_reports(stored, report := build_report(stored))  # It may have been killed while writing them.
        return print_outcome(report, stored.directory, as_json)


@contextmanager
def _ending(run_id: str) -> Iterator[None]:
    """The trials are stored by now, so the remedy for a full disk is never to run them again."""
    try:
        with writing_to("standard output"):
            yield
            sys.stdout.flush()
    except DiskFullError as error:
        raise error.mended_by(f"holdfire resume {run_id}") from error


def _carry_out(resolved: "ResolvedRun", as_json: bool, parameters: dict[str, Any] | None = None) -> int:
    """Returns the exit code."""
    from holdfire.cli.live_progress import live_progress
    from holdfire.flows.launch import launch_run

    with live_progress() as progress:
        run = launch_run(resolved, progress, parameters)
    assert run.report is not None, "a run with no report raises"
    with _ending(run.run_id):
        code = print_outcome(run.report, run.store.directory, as_json)
    for line in run.directions:
        print(line, file=sys.stderr)
    if run.report.interrupted:
        print(f"To finish the run: {run.how_to_resume}", file=sys.stderr)
    return code


def print_outcome(report: "Report", directory: Path, as_json: bool) -> int:
    from holdfire.reports.write import FILES, render_json

    if as_json:
        sys.stdout.writelines(render_json(report))
    else:
        print_report(report)
        print_lines([f"Report: {directory / FILES['html']}"])
    return report.gate.exit_code
