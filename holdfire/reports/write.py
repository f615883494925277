"""Rendering a report in each format, and writing the files beside a run's records."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import unwritable, write_atomically
from holdfire.core.text import listed
from holdfire.grading.report import Report
from holdfire.grading.rows import TrialRow
from holdfire.provenance.exports import is_export
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.overrules import OVERRULES
from holdfire.provenance.record import RunPlan
from holdfire.provenance.run import MANIFEST, PLAN, RECORDS, Run
from holdfire.provenance.store import store_policy
from holdfire.reports.changes import stored_standing
from holdfire.reports.junit import render_junit
from holdfire.reports.markdown import render_markdown
from holdfire.reports.sarif import render_sarif

FILES = {"json": "report.json", "md": "report.md", "junit": "junit.xml", "html": "report.html"}
SARIF_FILE = "report.sarif"
_ROWS_AT_ONCE = 1000
EARLIER = "earlier"


def render(run: Run, report: Report, format_name: str) -> Iterator[str]:
    if format_name in ("otel", "atif"):
        from holdfire.reports import atif, otel

        return (otel.render_otel if format_name == "otel" else atif.render_atif)(run, report.policy)
    if format_name == "html":
        from holdfire.reports.html import render_html  # Jinja is slow to import.

        return render_html(run, report)
    if format_name == "md":
        return render_markdown(report, stored_standing(run))
    return {"json": render_json, "junit": render_junit, "sarif": render_sarif}[format_name](report)


def render_json(report: Report) -> Iterator[str]:
    """In pieces, so that a large report is never in memory twice. ASCII only, so that it is safe in a terminal."""
    head = to_json(report, indent=2, exclude={"trials"}, ensure_ascii=True).decode()
    yield head.removesuffix("\n}") + ',\n  "trials": ['
    serialiser = TypeAdapter(tuple[TrialRow, ...])
    for start in range(0, len(report.trials), _ROWS_AT_ONCE):
        rows = serialiser.dump_json(report.trials[start : start + _ROWS_AT_ONCE], ensure_ascii=True).decode()
        yield f"{',' if start else ''}\n    {rows[1:-1]}"
    yield "\n  ]\n}\n"


def write_reports(run: Run, report: Report, sarif: bool = False) -> None:
    store_policy(run, report.policy.stored())
    sarif = sarif or (run.directory / SARIF_FILE).exists()  # Left as it is, it would contradict the others.
    for format_name, name in (FILES | {"sarif": SARIF_FILE} if sarif else FILES).items():
        write_file(run.directory / name, render(run, report, format_name))


def write_file(path: Path, pieces: Iterable[str]) -> None:
    """A reader sees the old file or the whole new one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, (piece.encode(errors="replace") for piece in pieces))
    except OSError as error:
        raise unwritable(path, error) from error


def make_room(directory: Path) -> Path:
    """Move a run that is already there to `earlier/`. Files that are not a run's are never replaced."""
    if is_export(directory):
        raise InvalidInputError("An export is never changed.", "Choose another folder.", file=directory)
    names = (*FILES.values(), SARIF_FILE, MANIFEST, RECORDS, OVERRULES, PLAN)
    present = [name for name in names if os.path.lexists(directory / name)]
    if not present:
        return directory
    if PLAN not in present:
        cause = f"The folder has {listed(present)}, but no Holdfire run."
        raise InvalidInputError(cause, "Choose another folder, or move those away.", file=directory)
    plan = read_sealed(directory / PLAN, RunPlan)[0]
    if plan.inputs:  # Its scripts, recordings and comparison would stay behind, beside another run.
        raise InvalidInputError("This holds a run that Holdfire executed.", "Choose another folder.", file=directory)
    try:
        (directory / EARLIER).mkdir(exist_ok=True)
        archive = Path(tempfile.mkdtemp(prefix=f"{plan.created_at:%Y%m%d-%H%M%S}-", dir=directory / EARLIER))
        for name in present:
            (directory / name).rename(archive / name)
    except OSError as error:
        raise unwritable(directory, error) from error
    return directory
