"""holdfire import"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import CaseOption, JsonOption
from holdfire.cli.printing import print_lines
from holdfire.core.errors import InvalidInputError
from holdfire.core.memory import bulk_work
from holdfire.core.text import counted

if TYPE_CHECKING:
    from holdfire.recorded.recording import Recording

_MOST_SHOWN = 20


def import_log(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A log, or a Harbor job's or trial's folder.")],
    out: Annotated[Path | None, typer.Option(help="Write the observations to this file.")] = None,
    case: CaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Convert another tool's log to observations.

    Reads Inspect AI, Harbor, ATIF, promptfoo, OpenTelemetry spans and MCP messages, told apart by their content."""
    from holdfire.recorded.converting import as_observations, import_file

    with bulk_work():
        recording = import_file(file, case)
        document = json.dumps(as_observations(recording), indent=2) + "\n" if out or as_json else ""
    if out:
        from holdfire.reports.write import write_file

        if out.exists() and out.samefile(file):
            raise InvalidInputError("The observations would replace the log.", "Give --out another name.", file=out)
        write_file(out, [document])
    if as_json:
        sys.stdout.write(document)
        print_lines(recording.notes, sys.stderr)
    else:
        print_lines([*_summary(recording), *recording.notes, *([f"Observations: {out}"] if out else [])])


def _summary(recording: "Recording") -> Iterator[str]:
    label = next(iter(recording.labels), "recorded")
    yield f"{recording.source_format}: {counted(len(recording.entries), 'attempt')}, labelled {label}."
    for entry in recording.entries[:_MOST_SHOWN]:
        seen = entry.observation
        calls = len(seen.tool_calls) if seen and seen.tool_calls is not None else None
        figures = [
            "output recorded" if seen and seen.output is not None else "output unknown",
            _figure(calls, "call"),
            _figure(seen.input_tokens if seen else None, "input token"),
            _figure(seen.output_tokens if seen else None, "output token"),
        ]
        ending = f"; {entry.failure.reason}" if entry.failure else ""
        yield f"  {entry.case} ({entry.agent}): {', '.join(figures)}{ending}"
    if len(recording.entries) > _MOST_SHOWN:
        yield f"  … and {len(recording.entries) - _MOST_SHOWN:,} more; --json prints all."


def _figure(number: int | None, noun: str) -> str:
    return f"{noun}s unknown" if number is None else counted(number, noun)
