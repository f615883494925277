"""holdfire review"""

import getpass
import signal
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.claim_output import checked, print_claim, tell
from holdfire.cli.options import JsonOption, Names, home
from holdfire.cli.printing import print_fields, print_lines
from holdfire.core.errors import InvalidInputError
from holdfire.core.status import ExitCode

app = typer.Typer(help="List paused claims, or approve, reject or modify one.", rich_markup_mode=None)

ClaimArgument = Annotated[str, typer.Argument(metavar="CLAIM", help="A claim's id, a unique prefix, or `latest`.")]
ByOption = Annotated[str | None, typer.Option(metavar="NAME", help="Who decides. Default: your login name.")]
NoteOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Kept with the decision.")]


@app.callback(invoke_without_command=True)
def review(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="List decided claims too.")] = False,
    as_json: JsonOption = False,
) -> None:
    if context.invoked_subcommand is None:
        raise typer.Exit(_list(everything, as_json))


@app.command()
def show(claim: ClaimArgument, as_json: JsonOption = False) -> None:
    """Check a claim's seal, and print its evidence."""
    from holdfire.claims.review import current
    from holdfire.claims.store import ClaimStore

    store = ClaimStore(home())
    print_claim(current(store, store.find(claim)), as_json, whole=True)


@app.command()
def approve(
    claim: ClaimArgument,
    plan: Annotated[str | None, typer.Option(metavar="HASH", help="Of the plan that you read. Required.")] = None,
    by: ByOption = None,
    note: NoteOption = None,
    as_json: JsonOption = False,
) -> int:
    """Run the plan, once.

    Exits 0 for PASS, 2 for MISMATCH, 3 for INCONCLUSIVE."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the sandbox or the session is still stopped.
    return _decide(as_json, by, claim=claim, decision="approve", plan=plan, note=note or None)


@app.command()
def reject(claim: ClaimArgument, by: ByOption = None, note: NoteOption = None, as_json: JsonOption = False) -> None:
    """End the claim with nothing executed."""
    _decide(as_json, by, claim=claim, decision="reject", note=note or None)


@app.command()
def modify(
    claim: ClaimArgument,
    code: Annotated[Path | None, typer.Option(metavar="FILE", help="A script to run instead.")] = None,
    data: Annotated[Names, typer.Option(metavar="FILE", help="Replaces the input files. Repeatable.")] = None,
    dependency: Annotated[Names, typer.Option(metavar="PACKAGE", help="Replaces the list. Repeatable.")] = None,
    tolerance: Annotated[float | None, typer.Option(help="The largest difference that passes.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS")] = None,
    by: ByOption = None,
    note: NoteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the plan. It meets the policy again, and waits for an approval of its new hash."""
    from holdfire.claims.inputs import read_inputs
    from holdfire.core.documents import read_text

    changes = {
        "code": read_text(code) if code else None,
        "inputs": read_inputs(data) if data else None,
        "dependencies": dependency or None,
        "tolerance": tolerance,
        "timeout_seconds": timeout,
    }
    _decide(as_json, by, claim=claim, decision="modify", note=note or None, changes=changes)


def _decide(as_json: bool, by: str | None, **fields: object) -> int:
    from holdfire.claims.review import Ruling, decide
    from holdfire.claims.store import ClaimStore

    try:
        by = getpass.getuser() if by is None else by
    except (KeyError, OSError):
        raise InvalidInputError("This user has no login name.", "Say who decides with --by NAME.") from None
    return print_claim(decide(ClaimStore(home()), checked(Ruling, by=by, **fields), tell), as_json)


def _list(everything: bool, as_json: bool) -> int:
    from holdfire.claims.review import current
    from holdfire.claims.store import ClaimStore

    store, claims, code = ClaimStore(home()), [], ExitCode.OK
    for claim_id in store.ids():
        try:
            claims.append(current(store, claim_id))
        except InvalidInputError as damage:  # One damaged file must not hide the others.
            tell(str(damage))
            code = damage.exit_code
    claims = [found for found in claims if everything or found.paused]
    if as_json:
        print_fields(claims=[found.model_dump(mode="json") for found in claims])
        return code
    for found in claims:
        job = found.job
        print_lines([f"{found.id} [{found.provenance.label}] {job.status} / {job.verdict}: {found.source.origin}"])
        print_lines([*([f'  "{job.plan.claim.excerpt}"'] if job.plan else []), f"  {job.reason}"])
    print_lines(["Read one with: holdfire review show CLAIM" if claims else "No claim is waiting for review."])
    return code
