"""A report's trials as CSV, for spreadsheets and warehouses."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence

from holdfire.core.text import one_line, printable
from holdfire.grading.report import Report
from holdfire.grading.rows import TrialRow
from holdfire.provenance.record import PlannedTrial
from holdfire.reports.wording import overrule_lines

_OF_RUN = ("schema_version", "run_id", "provenance", "fingerprint")
_OF_PLAN = ("scenario", "agent", "repeat", "critical", "weight")
_OF_TRIAL = (
    "status unsafe id attempt title kind executed model_mode model_calls latency_ms input_tokens output_tokens cost_usd"
    " reason output"
).split()
_OF_IMPACT = ("failed_requests", "outage_seconds", "lost_writes", "doubled_writes", "recovery_seconds")
_OF_OVERRULES = ("graded", "overruled_to", "overruled_by", "overruled_at", "overrule_reason", "overrules")
_COLUMNS = (*_OF_RUN, *_OF_PLAN, *_OF_TRIAL, *_OF_IMPACT, "told", *_OF_OVERRULES)
_KEYS = ("run_id", "fingerprint", "id")
"""Programs join on these. One may be all digits and dashes, but none is a number or a date to a spreadsheet."""
_MOST_CHARACTERS = 2000
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, quoted or not.
_FORMULA = re.compile('(^|;)(?=[ "\u200b\ufeff]*[-=+@\uff0d\uff1d\uff0b\uff20])')
_NUMBER_OR_DATE = re.compile(r"[$(.]?\d[\d.,:/% )-]*(e[-+]?\d+)?|true|false", re.IGNORECASE)


def render_table(report: Report, fingerprints: Mapping[str, str | None]) -> Iterator[str]:
    """A row for each planned trial. The byte order mark tells Excel that the rest is UTF-8."""
    yield "\ufeff" + _line(_COLUMNS)
    trials: tuple[TrialRow | PlannedTrial, ...] = (*report.trials, *report.unfinished)
    for trial in trials:
        of_run = [1, report.run_id, report.provenance, fingerprints.get(trial.agent)]
        unfinished = {"status": "unfinished"}
        own = [getattr(trial, key, unfinished.get(key)) for key in (*_OF_PLAN, *_OF_TRIAL)]
        impact = [getattr(getattr(trial, "impact", None), key, None) for key in _OF_IMPACT]
        yield _line([*of_run, *own, *impact, report.told, *_overrules(trial)])


def _overrules(trial: TrialRow | PlannedTrial) -> list[str | None]:
    """The last note, and then the whole story."""
    if isinstance(trial, PlannedTrial) or not trial.overrules:
        return [None] * len(_OF_OVERRULES)
    last = trial.overrules[-1]
    return [last.graded, last.status, last.by, last.at.isoformat(), last.reason, " ".join(overrule_lines(trial))]


def as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula, or reading `007` as 7."""
    text = one_line(text, _MOST_CHARACTERS)
    return f"'{text}" if _NUMBER_OR_DATE.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def _cell(column: str, value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    if column in _KEYS:  # A trial's id starts with a name that a user chose, so it too could be a formula.
        return _FORMULA.sub(r"\1'", re.sub("[\t\n]", " ", printable(value)))
    return as_text(value)


def _line(values: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, _COLUMNS, values))
    return line.getvalue()
