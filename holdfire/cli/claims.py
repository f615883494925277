"""holdfire reproduce, holdfire review"""

import getpass
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from holdfire.cli.options import JsonOption, Names, home
from holdfire.cli.printing import print_fields, print_json, print_lines
from holdfire.core.errors import InvalidInputError
from holdfire.core.status import ExitCode
from holdfire.core.text import one_line

if TYPE_CHECKING:
    from pydantic import BaseModel

    from holdfire.provenance.reproduction import Reproduction

app = typer.Typer(help="List paused claims, or approve, reject or modify one.", rich_markup_mode=None)

ClaimArgument = Annotated[str, typer.Argument(metavar="CLAIM", help="A claim's id, a unique prefix, or `latest`.")]
ByOption = Annotated[str | None, typer.Option(metavar="NAME", help="Who decides. Default: your login name.")]
NoteOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Kept with the decision.")]
ModelT = TypeVar("ModelT", bound="BaseModel")


def reproduce(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A PDF, Markdown or text file, or an arXiv id.")],
    claim: Annotated[str | None, typer.Option(metavar="TEXT", help="Which claim to test.")] = None,
    model: Annotated[str | None, typer.Option(metavar="PROVIDER/NAME", envvar="HOLDFIRE_MODEL")] = None,
    data: Annotated[Names, typer.Option(metavar="FILE", help="Data that the paper does not print. Repeatable.")] = None,
    tolerance: Annotated[float | None, typer.Option(help="Default: what rounds to the printed digits.")] = None,
    executor: Annotated[Literal["docker", "agentcore"], typer.Option(help="Where the plan runs.")] = "docker",
    allow: Annotated[Names, typer.Option(metavar="PACKAGE", help="By import name. Repeatable.")] = None,
    image: Annotated[str | None, typer.Option(metavar="DIGEST", help="An image with the allowed packages.")] = None,
    budget: Annotated[float, typer.Option(min=0.1, max=240, metavar="SECONDS", help="For the plan.")] = 30,
    as_json: JsonOption = False,
) -> int:
    """Turn one claim in a paper into a plan, and pause it for review.

    Exits 3 when it has paused, 2 when the policy blocks the plan."""
    from holdfire.claims.intake import Intake, ReproduceRequest
    from holdfire.claims.sources import read_paper
    from holdfire.flows.launch import launch

    if not model:
        read_paper(source)  # A source that cannot be used is the first thing to know.
        raise InvalidInputError("No model is named.", "Give --model provider/NAME, or set HOLDFIRE_MODEL.")
    if strange := [name for name in allow or () if not name.isidentifier()]:
        raise InvalidInputError(f"{strange[0]!r} is not an import name.", "Write sklearn, say, not scikit-learn.")
    allowance = {"packages": allow or (), "image": image, "seconds": budget}
    options = {"claim": claim, "data": data or (), "tolerance": tolerance, "executor": executor, "allow": allowance}
    intake = Intake(checked(ReproduceRequest, source=source, model=model, **options), tell)
    tell(f"asking {model} to extract, plan and critique")
    with launch() as launcher:
        from prefect import tags

        from holdfire.flows.reproduce import flow_for

        with tags(intake.provenance.label.value):
            reproduction = launcher.call(flow_for(intake), intake).result()
    return print_claim(reproduction, as_json)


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


def checked(model: type[ModelT], /, **options: object) -> ModelT:
    from pydantic import ValidationError

    try:
        return model.model_validate(options)
    except ValidationError as error:
        problem = error.errors()[0]
        name = next(part for part in reversed(problem["loc"]) if isinstance(part, str))
        cause = f"{one_line(repr(problem['input']), 80)} cannot be used for {name}: {problem['msg']}."
        raise InvalidInputError(cause, "See --help.") from None


def tell(activity: str) -> None:
    print(f"holdfire: {one_line(activity)}", file=sys.stderr)


def print_claim(found: "Reproduction", as_json: bool, whole: bool = False) -> int:
    """Returns the exit code."""
    from holdfire.claims.markdown import sections
    from holdfire.claims.store import MARKDOWN, ClaimStore

    job = found.job
    if as_json:
        print_json(found)
        return found.exit_code
    if whole:
        encoding = sys.stdout.encoding or "utf-8"
        print("\n\n".join(sections(found)).encode(encoding, "backslashreplace").decode(encoding), end="\n\n")
    else:
        print_lines([f"Claim {found.id} [{found.provenance.label}]: {job.status} / {job.verdict}"])
        print_lines([f'  "{job.plan.claim.excerpt}"'] if job.plan else [])
        print_lines([f"  {job.reason}", *(f"  {note}" for note in (job.execution.notes if job.execution else ()))])
    print_lines([f"Evidence: {ClaimStore(home()).root / found.id / MARKDOWN}"])
    if found.paused and found.plan_sha256:
        print_lines([] if whole else [f"Read it: holdfire review show {found.id}"])
        print_lines([f"Run it: holdfire review approve {found.id} --plan {found.plan_sha256[:12]}"])
    return found.exit_code
