"""Carrying on a night that was killed or cancelled."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.settings import Settings
from holdfire.nightly.account import Night
from holdfire.nightly.plan import NightPlan, NightRequest
from holdfire.nightly.report import NIGHT_FILE
from holdfire.nightly.wording import night_folder
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.record import RunPlan
from holdfire.provenance.run import PLAN, Run
from holdfire.provenance.store import list_runs, load_run
from holdfire.reports.write import write_file

_REQUEST_FILE = "request.json"


def store_request(night: Night, request: NightRequest) -> None:
    write_file(night_folder(night.id) / _REQUEST_FILE, [request.model_dump_json(exclude_unset=True)])


def plan_night(parameters: dict[str, object], resume: str | None) -> tuple[NightPlan, Night | None]:
    """With `resume`, the night's own parameters apply, and what it had found comes too."""
    if not resume:
        return NightPlan.of(NightRequest.of(parameters)), None
    folder = _folder_of(resume)
    try:
        night = Night.model_validate_json((folder / NIGHT_FILE).read_bytes())
        request = NightRequest.model_validate_json((folder / _REQUEST_FILE).read_bytes())
    except (OSError, ValidationError) as error:
        raise InvalidInputError(
            "There is no night here to resume.", "Give a night's id, or `latest`.", file=folder
        ) from error
    plan = NightPlan.of(request.model_copy(update={"seed": night.seed}))
    if set(plan.baseline_agents) != {agent.name for agent in night.agents} or plan.settings.repeats != night.repeats:
        raise InvalidInputError(f"The fleet's agents or repeats have changed since {night.id}.", "Start a new night.")
    return plan, night


def run_begun(night: Night, agent: str) -> Run | None:
    """The agent's run of that night, finished or not."""
    for directory in list_runs(Settings().home):
        plan = None
        with suppress(InvalidInputError):
            plan = read_sealed(directory / PLAN, RunPlan)[0] if directory.name >= f"{night.started_at:%Y%m%d}" else None
        if plan and plan.night == night.id and plan.agents[0].name == agent:
            return load_run(directory)
    return None


def _folder_of(reference: str) -> Path:
    nights = sorted(night_folder("").glob(f"*/{NIGHT_FILE}"), key=lambda path: path.parent.name)
    return nights[-1].parent if reference == "latest" and nights else night_folder(Path(reference).name)
