"""holdfire export"""

from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import JsonOption, RunArgument, open_run
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.memory import bulk_work


def export(
    run: RunArgument,
    destination: Annotated[
        str, typer.Argument(metavar="DEST", help="A folder, a .zip or .tar.gz file, or s3://BUCKET/PREFIX.")
    ],
    signing_key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Sign with this Ed25519 key. Or put its PEM text in HOLDFIRE_SIGNING_KEY."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a run's evidence and reports to a folder, an archive or S3.

    It is safe to repeat, and never overwrites."""
    from holdfire.provenance.signing import signing_key_from
    from holdfire.reports.export import export_run

    key = signing_key_from(signing_key)
    with bulk_work():
        exported = export_run(open_run(run), destination, key)
    if as_json:
        print_json(exported)
    else:
        print_lines([exported.summary, f"Export: {exported.location}", f"Report: {exported.report}"])
