"""holdfire trace"""

from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.status import ExitCode, Status
from holdfire.core.text import counted, listed

_EXIT_CODES = {Status.PASS: ExitCode.OK, Status.FAIL: ExitCode.NO_GO, Status.INCONCLUSIVE: ExitCode.REVIEW}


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
