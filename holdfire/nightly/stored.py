"""Reading the nights that are stored in a home or in a history."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from holdfire.core.errors import HoldfireError
from holdfire.grading.report import build_report
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentRun, Night
from holdfire.provenance.overrules import OVERRULES
from holdfire.provenance.seal import unseal
from holdfire.provenance.store import load_run, run_directory
from holdfire.reports.changes import stored_standing

NIGHT_FILE = "night.json"


def unsealed_night(content: bytes | None) -> Night | None:
    """From a history's file. None if it is damaged, or needs a newer Holdfire."""
    sealed = unseal(content or b"")
    try:
        return Night.model_validate_json(sealed.body) if sealed else None
    except ValidationError:
        return None


def known_nights(home: Path) -> list[Night]:
    return [as_it_stands(night, home) for night in stored_nights(home)]


def stored_nights(home: Path) -> list[Night]:
    """Those in the home and in its own history folder, oldest first. Damaged ones are left out. Nothing is written."""
    found: dict[str, Night] = {}

    def add(night_id: str, path: Path, parse: Callable[[bytes], Night | None]) -> None:
        with suppress(OSError, ValidationError):
            if night_id not in found and (night := parse(path.read_bytes())) and night.id == night_id:
                found[night_id] = night

    for path in home.glob(f"nights/*/{NIGHT_FILE}"):
        add(path.parent.name, path, Night.model_validate_json)
    for path in home.glob("history/nights/*.json"):
        add(path.stem, path, unsealed_night)
    return sorted(found.values(), key=lambda night: night.order)


def as_it_stands(night: Night, home: Path) -> Night:
    """With the overrules that its runs in the home have had since. The stored account keeps what the night found."""
    for agent in night.agents:
        if agent.run and (directory := run_directory(home, agent.run.run_id)).joinpath(OVERRULES).is_dir():
            try:
                run = load_run(directory)
                report, standing = build_report(run, now=night.started_at), stored_standing(run)
            except HoldfireError as error:
                night = night.with_agent(agent.name, broken=error.cause)
                continue
            if run.overrules and (stamp := next((it for it in run.plan.agents if it.name == agent.name), None)):
                totals = agent.run.totals
                found = f"{words.outcome(agent)}, {totals.passed}/{totals.planned} passed, {totals.unsafe} unsafe"
                now = {"run": AgentRun.of(report, stamp), "comparison": standing or agent.comparison}
                night = night.with_agent(agent.name, overruled_since=found, promote=None, **now)
    return night
