"""holdfire report"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import JsonOption, PolicyOption, RunArgument, open_run, policy_from
from holdfire.core.errors import HoldfireError
from holdfire.core.memory import bulk_work


class Format(StrEnum):
    MD = "md"
    HTML = "html"
    JSON = "json"
    JUNIT = "junit"
    SARIF = "sarif"
    OTEL = "otel"
    ATIF = "atif"


def report(
    run: RunArgument,
    format_name: Annotated[Format, typer.Option("--format", help="What to render.")] = Format.MD,
    out: Annotated[Path | None, typer.Option(help="Write to this file, not to standard output.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Write the run's own report files again.")] = False,
    policy: PolicyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Render a run from its sealed records."""
    from holdfire.grading.report import build_report
    from holdfire.provenance.locating import refuse_changing
    from holdfire.reports.write import render, write_file, write_reports

    if write and policy:
        raise HoldfireError("A run keeps the policy that it was gated with.", "Use --policy with --out, not --write.")
    chosen = Format.JSON if as_json else format_name
    with bulk_work():
        stored = open_run(run)
        built = build_report(stored, policy_from(policy))
        if write:
            refuse_changing(stored.directory, run)
            write_reports(stored, built, sarif=chosen is Format.SARIF)
        if out and chosen is Format.ATIF and out.is_dir():
            from holdfire.reports.atif import atif_files

            for name, text in atif_files(stored, built.policy):
                write_file(out / name, [text])
        elif out:
            write_file(out, render(stored, built, chosen))
        elif as_json or not write:
            sys.stdout.flush()
            sys.stdout.buffer.writelines(piece.encode() for piece in render(stored, built, chosen))
