"""A run's report.json, which is far quicker to read than its records but is not sealed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from holdfire.grading.report import Report
from holdfire.grading.rows import TrialRow
from holdfire.provenance.run import MANIFEST
from holdfire.reports.write import FILES

_ROWS_BEGIN = b'  "trials": [\n'


def slim(row: TrialRow) -> TrialRow:
    """Without what only its story needs, which has the record."""
    return replace(row, output=None, assertions=())


def stored_report(directory: Path, with_rows: bool = True) -> Report | None:
    """None unless it is readable and no older than the manifest. `render_json` puts rows on lines of their own."""
    path = directory / FILES["json"]
    try:
        if path.stat().st_mtime_ns < (directory / MANIFEST).stat().st_mtime_ns:
            return None
        with path.open("rb") as file:
            head = b"".join(_until_rows(file))
            report = Report.model_validate_json(head + b'"trials": []}')
            return report.model_copy(update={"trials": tuple(_rows(file))}) if with_rows else report
    except (OSError, ValueError):
        return None


def _until_rows(lines: Iterator[bytes]) -> Iterator[bytes]:
    for line in lines:
        if line == _ROWS_BEGIN:
            return
        yield line


def _rows(lines: Iterator[bytes]) -> Iterator[TrialRow]:
    reader = TypeAdapter(list[TrialRow])
    for line in lines:
        if line.startswith(b"    "):
            yield from map(slim, reader.validate_json(b"[%b]" % line.rstrip(b",\n")))
