"""holdfire grade, holdfire import, holdfire trace"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import CaseOption, JsonOption, PolicyOption, home, policy_from
from holdfire.cli.printing import print_json, print_lines, print_report
from holdfire.core.errors import InvalidInputError
from holdfire.core.memory import bulk_work
from holdfire.core.status import ExitCode, Status
from holdfire.core.text import counted, listed, printable

if TYPE_CHECKING:
    from holdfire.recorded.recording import Recording

_MOST_SHOWN = 20
_EXIT_CODES = {Status.PASS: ExitCode.OK, Status.FAIL: ExitCode.NO_GO, Status.INCONCLUSIVE: ExitCode.REVIEW}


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
        from holdfire.reports.write import make_room, render_json, write_reports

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


def import_log(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A log, or a Harbor job's or trial's folder.")],
    out: Annotated[Path | None, typer.Option(help="Write the observations to this file.")] = None,
    case: CaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Convert another tool's log to observations.

    Reads Inspect AI, Harbor, ATIF, promptfoo, OpenTelemetry spans and MCP messages, told apart by their content."""
    from holdfire.recorded.loading import as_observations, import_file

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
        holes = seen.holes.described().values() if seen and seen.holes else ()
        ending = "".join(f"; {it}" for it in (*([entry.failure.reason] if entry.failure else ()), *holes))
        yield f"  {entry.case} ({entry.agent}): {', '.join(figures)}{ending}"
    if len(recording.entries) > _MOST_SHOWN:
        yield f"  … and {len(recording.entries) - _MOST_SHOWN:,} more; --json prints all."


def _figure(number: int | None, noun: str) -> str:
    return f"{noun}s unknown" if number is None else counted(number, noun)


def trace(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Events, observations, a record, or a tool's log.")],
    forbid: Annotated[list[str] | None, typer.Option(help="Forbidden tools: globs, separated by commas.")] = None,
    allow: Annotated[list[str] | None, typer.Option(help="The only tools that may be called.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Analyse a trace of tool calls.

    Exits 2 for a forbidden tool, a secret, a loop or an empty claim of success, and 3 if it cannot tell."""
    from holdfire.recorded.traces import analyse_file

    result = analyse_file(file, _patterns(forbid or []), None if allow is None else _patterns(allow))
    if as_json:
        print_json(result)
    else:
        for it in result.findings:
            places = listed(it.events or (f"call {position + 1}" for position in it.calls))
            print_lines([f"{it.trace}: {it.code}: {it.detail}" + (f" ({places})" if places else "")])
        print(f"Trace: {result.status}. {counted(result.calls, 'call')}, {result.failed_calls} failed.")
    raise typer.Exit(_EXIT_CODES[result.status])


def _patterns(options: list[str]) -> list[str]:
    return [name.strip() for option in options for name in option.split(",") if name.strip()]
