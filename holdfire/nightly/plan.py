"""Planning a night: the fleet file's settings under the request's, or those of a night that was cut short."""

import secrets
import shlex
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.settings import Settings
from holdfire.core.text import suggestion
from holdfire.fleet.file import FleetFile
from holdfire.fleet.options import DEFAULT_FLEET, CommonOptions, NightlySettings
from holdfire.grading.policy import load_policy
from holdfire.nightly.account import FleetStamp, Night
from holdfire.nightly.request import NightRequest
from holdfire.nightly.retirement import stamp_of
from holdfire.nightly.stored import NIGHT_FILE
from holdfire.nightly.wording import night_folder
from holdfire.provenance.archives import is_archive
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.places import Place, open_place
from holdfire.provenance.record import RunPlan
from holdfire.provenance.run import PLAN, Run
from holdfire.provenance.signing import refuse_key_as_path
from holdfire.provenance.store import list_runs, load_run
from holdfire.reports.write import write_file
from holdfire.runs.request import RunRequest
from holdfire.scenarios.suites import load_suites

_PATHS = ("policy", "baselines", "history", "export", "signing_key", "kubeconfig")
_DEFAULT_POLICY = "policy.yaml"
_REQUEST_FILE = "request.json"


def settings_for(request: NightRequest, file: FleetFile) -> NightlySettings:
    given = request.model_dump(include=set(NightlySettings.model_fields), exclude_unset=True)
    return settings_of(file).model_copy(update=given)


def settings_of(file: FleetFile) -> NightlySettings:
    """With its paths made to work from the working folder."""
    written = file.fleet.nightly
    paths = {key: str(file.beside(it)) for key in _PATHS if (it := getattr(written, key)) and "://" not in it}
    if written.policy is None and file.beside(_DEFAULT_POLICY).exists():
        paths["policy"] = str(file.beside(_DEFAULT_POLICY))
    return written.model_copy(update=paths)


def place_of(name: str, given: str | None, fleet: Path | None = None) -> Place:
    """Where `baselines` or `history` lives: as given, or as the fleet file says, or in the home."""
    if given is None and (fleet or DEFAULT_FLEET.is_file()):
        given = getattr(settings_of(FleetFile.read(fleet or DEFAULT_FLEET)), name)
    return _opened(name, given)


def _opened(name: str, location: str | None) -> Place:
    return open_place(location or str(Settings().home / name))


@dataclass(frozen=True)
class NightPlan:
    """A request with all that the agents share read and checked. Each agent's own files are read in its turn."""

    request: NightRequest
    settings: NightlySettings
    seed: int
    baseline_agents: dict[str, str | None]
    """By agent, in the order of their turns: each comes after the one that it is compared with."""
    baselines: Place
    history: Place
    fleet: FleetStamp

    @classmethod
    def of(cls, request: NightRequest) -> Self:
        file = FleetFile.read(Path(request.fleet))
        settings = settings_for(request, file)
        refuse_key_as_path(settings.signing_key or "")  # Before it is stored with the night, or sent to Prefect.
        if settings.policy:
            load_policy(Path(settings.policy))
        if settings.export and is_archive(open_place(settings.export).location):
            cause = "An archive holds one run, and a night exports many."
            raise InvalidInputError(cause, "Give a folder, or s3://BUCKET/PREFIX.", file=settings.export)
        load_suites(request.suites)
        return cls(
            request,
            settings,
            secrets.randbelow(10**9) if request.seed is None else request.seed,
            _baseline_agents(request, file),
            _opened("baselines", settings.baselines),
            _opened("history", settings.history),
            stamp_of(file),
        )

    def run_request(self, agent: str) -> RunRequest:
        shared = self.settings.model_dump(include=set(CommonOptions.model_fields))
        asked = self.request.model_dump(include={"fleet", "suites", "no_exec"})
        return RunRequest(agents=(agent,), seed=self.seed, **shared, **asked)

    def promote_command(self, run: str, agent: str) -> str:
        words = ["holdfire", "promote", run, "--agent", agent]
        if self.request.baselines:
            words += ["--baselines", self.request.baselines]
        elif Path(self.request.fleet) != DEFAULT_FLEET:
            words += ["--fleet", self.request.fleet]
        return shlex.join(words)


def _baseline_agents(request: NightRequest, file: FleetFile) -> dict[str, str | None]:
    entries, common = file.fleet.agents, request.baseline_agent
    if not entries:
        raise file.document.error("The fleet has no agents.", "Add one under `agents`.")
    for name in filter(None, (*request.agents, common)):
        if name not in entries:
            raise file.document.error(f"The fleet has no agent {name!r}.", suggestion(name, entries), ("agents",))
    against = {name: None if name == common else common or entry.baseline_agent for name, entry in entries.items()}
    wanted = list(request.agents or entries)
    for name in wanted:  # It grows: a baseline agent runs even if it was not named.
        if (other := against[name]) and other not in wanted:
            wanted.append(other)
    try:
        order = list(TopologicalSorter({name: filter(None, [against[name]]) for name in wanted}).static_order())
    except CycleError as error:
        circle = error.args[1]
        cause = f"The baseline agents go round in a circle: {' -> '.join(circle)}."
        raise file.document.error(cause, "Remove one baseline_agent.", ("agents", circle[0])) from error
    return {name: against[name] for name in order}


def store_request(night: Night, request: NightRequest) -> None:
    write_file(night_folder(night.id) / _REQUEST_FILE, [request.model_dump_json(exclude_unset=True)])


def can_be_resumed(night: Night) -> bool:
    return all((night_folder(night.id) / name).exists() for name in (NIGHT_FILE, _REQUEST_FILE))


def plan_night(given: NightRequest) -> tuple[NightPlan, Night | None]:
    """With `resume`, the night's own parameters apply, and what it had found comes too."""
    if not given.resume:
        return NightPlan.of(given), None
    folder = _folder_of(given.resume)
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
    if plan.settings.told != night.told:
        cause = f"The fleet's `told` has changed since {night.id}, and told and untold runs are never pooled."
        raise InvalidInputError(cause, "Put it back, or start a new night.")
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
