"""report.html: one page that needs no network."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from holdfire.core.text import printable, shortened
from holdfire.grading.report import CAUTION, Report
from holdfire.grading.rows import OUTCOMES, TrialRow, severity
from holdfire.provenance.run import Run
from holdfire.reports import changes, wording
from holdfire.reports.timeline import shown, timeline_of

MOST_TRIALS = 2000
"""A browser is slow to open more. The worst are shown; report.json has them all."""
_TEMPLATES = Path(__file__).with_name("templates")
_SYMBOLS = dict(zip(OUTCOMES, "!\u00d7E?\u00f8\u2026\u2013\u2713", strict=True))


@dataclass
class GridRow:
    """One scenario's line in the grid of scenarios by agents."""

    title: str = ""
    critical: bool = False
    cells: defaultdict[str, list[tuple[str, int | None]]] = field(default_factory=lambda: defaultdict(list))
    """By agent: each trial's outcome, and its place on the page if it has a record."""


def render_html(run: Run, report: Report) -> Iterator[str]:
    rows = sorted(report.trials, key=lambda row: (severity(row), not row.findings))[:MOST_TRIALS]
    counts = Counter(row.outcome for row in report.trials) + Counter(unfinished=len(report.unfinished))
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    return render_page(
        _TEMPLATES / "report.html.j2",
        standing=changes.stored_standing(run),
        report=report,
        run=run,
        rows=rows,
        grid=_grid(report, rows),
        counts={outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]},
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def render_page(template: Path, **values: object) -> Iterator[str]:
    """A template may use those beside it, and the report's own."""
    style = Markup((_TEMPLATES / "report.css").read_text(encoding="utf-8"))
    return _environment(template.parent).get_template(template.name).generate(style=style, **values)


def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_template_cache(),
    )
    environment.globals.update(wording=wording, changes=changes, symbols=_SYMBOLS, caution=CAUTION)
    environment.globals.update(timeline_of=timeline_of, shown=shown, shortened=shortened)
    return environment


def _template_cache() -> FileSystemBytecodeCache | None:
    """Compiling the template takes longer than rendering a small report. Jinja keeps the cache private to the user."""
    try:
        return FileSystemBytecodeCache()
    except (OSError, RuntimeError):
        return None


def _grid(report: Report, rows: list[TrialRow]) -> dict[str, GridRow]:
    """Scenarios in the order of their worst trial."""
    grid: defaultdict[str, GridRow] = defaultdict(GridRow)
    for index, row in enumerate(rows):
        line = grid[row.scenario]
        line.title, line.critical = row.title, row.critical
        line.cells[row.agent].append((row.outcome, index))
    for trial in report.unfinished[:MOST_TRIALS]:
        grid[trial.scenario].cells[trial.agent].append(("unfinished", None))
    return grid
