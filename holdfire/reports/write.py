"""Rendering a report in each format, and writing the files beside a run's records."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from holdfire.core.files import unwritable, write_atomically
from holdfire.grading.report import Report
from holdfire.grading.rows import TrialRow
from holdfire.provenance.run import Run
from holdfire.provenance.store import store_policy
from holdfire.reports.changes import stored_standing
from holdfire.reports.junit import render_junit
from holdfire.reports.markdown import render_markdown
from holdfire.reports.sarif import render_sarif

FILES = {"json": "report.json", "md": "report.md", "junit": "junit.xml", "html": "report.html"}
SARIF_FILE = "report.sarif"
_ROWS_AT_ONCE = 1000


def render(run: Run, report: Report, format_name: str) -> Iterator[str]:
    if format_name in ("otel", "atif"):
        from holdfire.reports import atif, otel

        return otel.render_otel(run) if format_name == "otel" else atif.render_atif(run)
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
    for format_name, name in (FILES | {"sarif": SARIF_FILE} if sarif else FILES).items():
        write_file(run.directory / name, render(run, report, format_name))


def write_file(path: Path, pieces: Iterable[str]) -> None:
    """A reader sees the old file or the whole new one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, (piece.encode(errors="replace") for piece in pieces))
    except OSError as error:
        raise unwritable(path, error) from error
