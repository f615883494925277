"""holdfire export, holdfire verify"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli.options import JsonOption, PublicKeyOption, RunArgument, home, open_run
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.memory import bulk_work
from holdfire.core.text import counted

if TYPE_CHECKING:
    from holdfire.grading.verify import Verification

_SIGNATURES = {
    "none": "It is not signed.",
    "unchecked": "Its signature was not checked: add --public-key.",
    "valid": "Its signature fits the public key.",
    "invalid": "Its signature does not fit the public key.",
}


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


def verify(run: RunArgument, public_key: PublicKeyOption = None, as_json: JsonOption = False) -> None:
    """Check the seals of a run or an export, and grade it again.

    Exits 4 for damage or a wrong signature, 3 for drift."""
    from holdfire.grading import verify as verifying
    from holdfire.provenance.locating import located

    with bulk_work(), located(run, home()) as folder:
        found = verifying.verify(folder, public_key)
    if as_json:
        print_json(found)
    else:
        print_lines(_lines(found))
    raise typer.Exit(found.exit_code)


def _lines(found: "Verification") -> Iterator[str]:
    from holdfire.provenance.inspection import ASK_FOR_SIGNED, RESTORE

    yield from map(str, found.damage)
    yield from (f"drift in {it.record}: was {it.stored}, now {it.regraded}; {it.cause}" for it in found.drift)
    state = f"{found.provenance}, interrupted" if found.interrupted else found.provenance
    yield f"Run {found.run_id} ({state}): {found.result}. {counted(found.records, 'sealed record')} graded again."
    if found.export:
        yield f"Every file of the export was held against its manifest. {_SIGNATURES[found.signature]}"
    if found.damage:
        yield ASK_FOR_SIGNED if found.result == "untrusted" else RESTORE
