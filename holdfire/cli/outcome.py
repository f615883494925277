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
from holdfire.runs.resolved import Work


def carry_out(work: Work, as_json: bool, parameters: dict[str, Any] | None = None) -> int:
    """Returns the exit code."""
    with live_progress() as progress:
        evaluation = launch(work, progress, parameters)
    if evaluation.report is None:
        raise StoppedError
    code = print_outcome(evaluation.report, evaluation.store.directory, as_json)
    if evaluation.backends:
        for line in evaluation.backends.directions:
            print(line, file=sys.stderr)
    if evaluation.report.interrupted:
        print(f"To finish the run: {evaluation.how_to_resume}", file=sys.stderr)
    return code


def print_outcome(report: Report, directory: Path, as_json: bool) -> int:
    if as_json:
        sys.stdout.writelines(render_json(report))
    else:
        print_report(report)
        print_lines([f"Report: {directory / FILES['html']}"])
    return report.gate.exit_code
