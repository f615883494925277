"""The arguments and options that several commands share, and what they name."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli import completion

if TYPE_CHECKING:
    from holdfire.grading.policy import Policy
    from holdfire.provenance.run import Run

Names = list[str] | None
RunArgument = Annotated[
    str,
    typer.Argument(
        metavar="RUN", autocompletion=completion.runs, help="A run id, a unique prefix, `latest`, a path, or an export."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]
PolicyOption = Annotated[Path | None, typer.Option("--policy", help="A policy file to gate with.")]
FleetOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: fleet.yaml, if there is one.")]
PublicKeyOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Accept only an export signed with this Ed25519 key.")
]
CaseOption = Annotated[
    str | None, typer.Option("--case", metavar="ID", help="Take every attempt as a repeat of this case.")
]


def home() -> Path:
    """The same as `Settings().home`, whose library would add a tenth to the time of a small `grade`."""
    return Path(os.environ.get("HOLDFIRE_HOME") or ".holdfire").expanduser().absolute()


def open_run(reference: str, public_key: Path | None = None) -> "Run":
    from holdfire.provenance.locating import opened_run

    return opened_run(reference, home(), public_key)


def policy_from(path: Path | None) -> "Policy | None":
    from holdfire.grading.policy import load_policy

    return load_policy(path) if path else None
