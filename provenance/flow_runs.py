"""Finding a run by what the Prefect UI calls it. It needs no server, since a command's own is gone with the command."""

import re
from pathlib import Path
from urllib.parse import quote

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed

_FOLDER = "flow-runs"
"""In the home: a folder for each flow run's id and each night's name, with an empty file named for each of its runs."""
_ID = re.compile(r"(?:https?://\S+/flow-run/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:[/?#]\S*)?")
_NAME = re.compile(r".* / .* \((\d{8}-\d{6}-[0-9a-f]{6})\)")
_NIGHT = re.compile(r"night of \d{4}-\d\d-\d\d \d\d:\d\d")


def note_flow_run(home: Path, id_or_name: str, run_id: str) -> None:
    (folder := home / _FOLDER / quote(id_or_name, safe="")).mkdir(parents=True, exist_ok=True)
    (folder / run_id).touch()


def run_of_flow_run(reference: str, home: Path) -> str | None:
    """The id of the run. None if `reference` is not a flow run's id, name or address."""
    reference = reference.strip()
    if named := _NAME.fullmatch(reference):
        return named[1]
    if identified := _ID.fullmatch(reference.lower()):
        reference = identified[1]
    elif not _NIGHT.fullmatch(reference):
        return None
    runs = sorted(path.name for path in (home / _FOLDER / quote(reference, safe="")).glob("[!.]*"))
    if not runs:
        remedy = "Give the run id that ends the flow run's name, in the folder where the flow ran."
        raise InvalidInputError(f"No run in {home} is known to come from the flow run {reference}.", remedy)
    if len(runs) > 1:
        cause = f"The flow run {reference} is a night, which made a run for each agent."
        raise InvalidInputError(cause, f"Give one of its subflows, or one of: {listed(runs, 20)}.")
    return runs[0]
