"""Reusing an output folder without losing what is in it."""

import os
import tempfile
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.files import unwritable
from holdfire.core.text import listed
from holdfire.provenance.exports import is_export
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.record import RunPlan
from holdfire.provenance.run import MANIFEST, PLAN, RECORDS
from holdfire.reports.write import FILES, SARIF_FILE

EARLIER = "earlier"


def make_room(directory: Path) -> Path:
    """Move a run that is already there to `earlier/`. Files that are not a run's are never replaced."""
    if is_export(directory):
        raise InvalidInputError("An export is never changed.", "Choose another folder.", file=directory)
    names = (*FILES.values(), SARIF_FILE, MANIFEST, RECORDS, PLAN)
    present = [name for name in names if os.path.lexists(directory / name)]
    if not present:
        return directory
    if PLAN not in present:
        cause = f"The folder has {listed(present)}, but no Holdfire run."
        raise InvalidInputError(cause, "Choose another folder, or move those away.", file=directory)
    plan = read_sealed(directory / PLAN, RunPlan)[0]
    if plan.inputs:  # Its scripts, recordings and comparison would stay behind, beside another run.
        raise InvalidInputError("This holds a run that Holdfire executed.", "Choose another folder.", file=directory)
    try:
        (directory / EARLIER).mkdir(exist_ok=True)
        archive = Path(tempfile.mkdtemp(prefix=f"{plan.created_at:%Y%m%d-%H%M%S}-", dir=directory / EARLIER))
        for name in present:
            (directory / name).rename(archive / name)
    except OSError as error:
        raise unwritable(directory, error) from error
    return directory
