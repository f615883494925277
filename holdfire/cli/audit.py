"""holdfire audit"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.status import ExitCode
from holdfire.core.text import counted

if TYPE_CHECKING:
    from holdfire.recorded.audit.known_answers import Audit
    from holdfire.scanner.review import PluginReview


def audit(
    suite: Annotated[Path | None, typer.Argument(metavar="[SUITE]", help="A suite file, or a folder of them.")] = None,
    named_suite: Annotated[Path | None, typer.Option("--suite", help="The same as SUITE.")] = None,
    plugin: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Review this skill folder or MCP configuration instead.")
    ] = None,
    format_name: Annotated[
        Literal["text", "json", "sarif"], typer.Option("--format", help="SARIF is for --plugin.")
    ] = "text",
    as_json: JsonOption = False,
) -> None:
    """Test the grader, and optionally a suite. Or review a plugin, without running it.

    Exits 2 if a known answer is graded wrongly, or if an assertion of the suite cannot fail. A plugin exits 2 for
    errors, and 3 for warnings alone."""
    if sum(path is not None for path in (suite, named_suite, plugin)) > 1:
        raise typer.BadParameter("Give one suite, or one plugin.")
    if format_name == "sarif" and (as_json or not plugin):
        raise typer.BadParameter("SARIF needs --plugin, and excludes --json.", param_hint="--format")
    chosen = "json" if as_json else format_name
    raise typer.Exit(_review(plugin, chosen) if plugin else _audit_grader(suite or named_suite, chosen))


def _audit_grader(suite: Path | None, format_name: str) -> ExitCode:
    from holdfire.recorded.audit import known_answers

    result = known_answers.audit(suite)
    if format_name == "json":
        print_json(result)
    else:
        print_lines(_lines(result))
    return ExitCode.OK if result.verdict == "PASS" else ExitCode.NO_GO


def _review(plugin: Path, format_name: str) -> ExitCode:
    from holdfire.reports.sarif import render_plugin_sarif
    from holdfire.scanner.review import review_plugin

    review = review_plugin(plugin)
    if format_name == "sarif":
        sys.stdout.writelines(render_plugin_sarif(review))
    elif format_name == "json":
        print_json(review)
    else:
        print_lines(_review_lines(review))
    return review.verdict.exit_code


def _review_lines(review: "PluginReview") -> Iterator[str]:
    for it in review.findings:
        yield f"{it.file}:{it.line}: {it.level} {it.rule}: {it.evidence}"
    if review.findings:
        yield ""
        yield from dict.fromkeys(f"{it.rule}: {it.problem}. {it.remedy}" for it in review.findings)
        yield ""
    errors = sum(it.level == "error" for it in review.findings)
    media = f" Not looked into: {review.media_files:,} images and fonts." * bool(review.media_files)
    found = f"{counted(errors, 'error')} and {counted(len(review.findings) - errors, 'warning')}"
    yield f"{found} in {counted(review.files_read, 'file')}. Nothing was run.{media}"
    yield f"Review: {review.verdict}" + ". No known pattern was found, which does not prove it safe." * (
        not review.findings
    )


def _lines(result: "Audit") -> Iterator[str]:
    yield f"Known answers: {result.known_answers}, through version {result.grader_version} of the grader"
    for heading, mistakes in (
        ("False positives", result.false_positives),
        ("False negatives", result.false_negatives),
        ("Other mistakes", result.other_mistakes),
    ):
        yield f"{heading}: {len(mistakes)}"
        for it in mistakes:
            yield f"  {json.dumps(it.assertion)} on {json.dumps(it.evidence)}: {it.graded}, should be {it.truth}"
    if result.assertions_examined or result.cannot_fail:
        yield f"Assertions that cannot fail: {len(result.cannot_fail)} of {result.assertions_examined}"
        yield from (f"  {it.file}:{it.line}: {it.case}: {it.type} {it.problem}" for it in result.cannot_fail)
    yield f"Audit: {result.verdict}"
