"""What `reproduce` and `review` share."""

import sys
from typing import TYPE_CHECKING, TypeVar

from holdfire.cli.options import home
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import one_line

if TYPE_CHECKING:
    from pydantic import BaseModel

    from holdfire.provenance.reproduction import Reproduction

ModelT = TypeVar("ModelT", bound="BaseModel")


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
