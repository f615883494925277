"""holdfire init"""

import os
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.printing import print_lines
from holdfire.core.errors import InvalidInputError

_PROJECT = Path(__file__).with_name("project")


def init(folder: Annotated[Path, typer.Argument(help="Made if it does not exist.")] = Path()) -> None:
    """Write a small working project: a suite, an agent, a fleet file, a policy and the deployments."""
    from holdfire.server.state import DEPLOYMENTS
    from holdfire.skills.edits import apply

    files = {folder / path.relative_to(_PROJECT): path for path in sorted(_PROJECT.rglob("*")) if path.is_file()}
    if not os.path.lexists(folder / DEPLOYMENTS.name):  # A team may have one already, for flows of its own.
        files[folder / DEPLOYMENTS.name] = DEPLOYMENTS
    if taken := [str(target) for target in files if os.path.lexists(target)]:
        raise InvalidInputError(
            f"Nothing was written, because this exists: {', '.join(taken)}.", "Choose another folder."
        )
    apply(
        {target: source.read_bytes() for target, source in files.items()}, {}
    )  # Half a project would be refused next.
    print_lines([*(f"Wrote {target}" for target in files), "", f"Next, in {folder.absolute()}:"])
    print_lines(["  holdfire check suite", "  holdfire run --fleet fleet.yaml --policy policy.yaml"])
