"""The arguments and options that several commands share, and what they name."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from holdfire.grading.policy import Policy
    from holdfire.provenance.run import Run

Names = list[str] | None
RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A run id, a unique prefix, `latest`, a path, or an export.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]
PolicyOption = Annotated[Path | None, typer.Option("--policy", help="A policy file to gate with.")]
FleetOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: fleet.yaml, if there is one.")]
PublicKeyOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Accept only an export signed with this Ed25519 key.")
]
JobsOption = Annotated[int | None, typer.Option(min=1, max=256, help="Trials at a time. Default: to suit the machine.")]
DaskOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS|N", help="Run on this Dask scheduler's workers, or start N here.")
]
CaseOption = Annotated[
    str | None, typer.Option("--case", metavar="ID", help="Take every attempt as a repeat of this case.")
]
KeepOption = Annotated[bool, typer.Option("--keep", help="Leave the cluster up, and print how to reach it.")]
KubeconfigOption = Annotated[str | None, typer.Option(metavar="FILE", help="The file that holds that context.")]
SubstituteOption = Annotated[
    Names,
    typer.Option("--substitute", metavar="WANTED=YOURS", help="An image in place of one that a peer's task names."),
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
