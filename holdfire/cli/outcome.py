"""Running a command's trials, and what it prints when they have ended."""

import sys
from pathlib import Path
from typing import Any

from holdfire.cli.live_progress import live_progress
from holdfire.cli.printing import print_lines, print_report
from holdfire.core.errors import StoppedError
from holdfire.flows.launch import launch
from holdfire.grading.report import Report
from holdfire.reports.write import FILES, render_json
from holdfire.runs.resolved import ResolvedRun


def carry_out(resolved: ResolvedRun, as_json: bool, parameters: dict[str, Any] | None = None) -> int:
    """Returns the exit code."""
    with live_progress() as progress:
        active = launch(resolved, progress, parameters)
    if active.report is None:
        raise StoppedError
    code = print_outcome(active.report, active.store.directory, as_json)
    if active.backends:
        for line in active.backends.directions:
            print(line, file=sys.stderr)
    if active.report.interrupted:
        print(f"To finish the run: {active.how_to_resume}", file=sys.stderr)
    return code


def print_outcome(report: Report, directory: Path, as_json: bool) -> int:
    if as_json:
        sys.stdout.writelines(render_json(report))
    else:
        print_report(report)
        print_lines([f"Report: {directory / FILES['html']}"])
    return report.gate.exit_code
