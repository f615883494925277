"""Which agents have left their fleet. Retiring one hides its result, so an agent stays when there is doubt."""

import hashlib
import os
import socket
from collections.abc import Iterable, Sequence
from pathlib import Path

from holdfire.core.errors import HoldfireError
from holdfire.core.text import printable
from holdfire.fleet.file import FleetFile
from holdfire.fleet.options import DEFAULT_FLEET
from holdfire.nightly.account import FleetStamp, Night


def stamp_of(file: FleetFile) -> FleetStamp:
    path = file.document.path.resolve()
    runner = hashlib.sha256(os.fsencode(f"{socket.gethostname()}:{path}")).hexdigest()[:16]
    return FleetStamp(file=printable(f"{path.parent.name}/{path.name}"), runner=runner, agents=tuple(file.fleet.agents))


def fleet_here(path: Path | None = None) -> FleetStamp | None:
    """The fleet file as it is now. None if there is none that can be read."""
    try:
        return stamp_of(FleetFile.read(path or DEFAULT_FLEET))
    except HoldfireError:
        return None


def retired_agents(nights: Iterable[Night], here: FleetStamp | None = None) -> set[str]:
    """Those that a later night's fleet no longer has, or the fleet file `here`. Not being run is not enough."""
    ordered = sorted(nights, key=lambda night: night.order)
    names = {agent.name for night in ordered for agent in night.agents}
    return {name for name in names if _has_left(name, ordered, here)}


def _members(night: Night) -> set[str]:
    return set(night.fleet.agents) if night.fleet else {agent.name for agent in night.agents}


def _has_left(name: str, nights: Sequence[Night], here: FleetStamp | None) -> bool:
    turns = [at for at, night in enumerate(nights) if name in _members(night)]
    having = [nights[at] for at in turns]
    later = _fleets(nights[turns[-1] + 1 :])
    # A fleet that did without the agent while it was still being run is another fleet.
    others = {it.agents for it in _fleets(nights[turns[0] : turns[-1]]) if name not in it.agents}
    colleagues = {it for night in having for it in _members(night)}

    def could_follow(fleet: FleetStamp) -> bool:
        return name not in fleet.agents and fleet.agents not in others and not colleagues.isdisjoint(fleet.agents)

    def has_dropped_it(fleet: FleetStamp) -> bool:
        if here and here.runner == fleet.runner:
            return name not in here.agents
        # A runner that keeps no disk is a new one each night: only its fleet's name and agents say who it is.
        return any(it.runner == fleet.runner or (it.file == fleet.file and could_follow(it)) for it in later)

    if having[-1].fleet is None:  # The nights of earlier versions name only the agents that they ran.
        return any(map(could_follow, [*later, here] if here else later))
    return all(map(has_dropped_it, _last_round(_fleets(having))))


def _fleets(nights: Iterable[Night]) -> list[FleetStamp]:
    return [night.fleet for night in nights if night.fleet]


def _last_round(fleets: Sequence[FleetStamp]) -> Sequence[FleetStamp]:
    """The last, and those of other runners since its runner's night before."""
    earlier = [at for at, it in enumerate(fleets[:-1]) if it.runner == fleets[-1].runner]
    return fleets[earlier[-1] + 1 :] if earlier else fleets[-1:]
