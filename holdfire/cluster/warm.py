"""A node that is booted ahead of time. One run takes it for good, so no run meets what another left."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from holdfire.cluster.node import Handover, Node
from holdfire.core.errors import HoldfireError, InfrastructureError, StoppedError
from holdfire.core.owner import is_abandoned, make_scratch, owner_through, take_over
from holdfire.core.waiting import Stop
from holdfire.engine.connection import Engine
from holdfire.engine.reaping import labels

_LONGEST_WAIT_SECONDS = 24 * 3600
_CHECK_SECONDS = 30


def offer_path(home: Path) -> Path:
    """In a folder that only this user can read: it holds the key of the node's authority."""
    return home / "up" / "warm-node.json"


def take_warm_node(engine: Engine, image: str, home: Path) -> Node | None:
    try:
        given = Handover.model_validate_json(offer_path(home).read_bytes())
        if given.image != image or not engine.api.containers(filters={"id": given.container_id}):
            return None
        if not _claim(given.folder.parent):
            return None
        take_over(given.folder.parent)
        node = Node(engine, image, given.folder.parent, shared=True, given=given)
    except (OSError, ValidationError, HoldfireError):
        return None
    try:
        node.check_alive()
    except InfrastructureError:
        give_back(node)
        return None
    return node


def give_back(node: Node) -> None:
    node.remove()
    shutil.rmtree(node.folder.parent, ignore_errors=True)


def offer_warm_node(engine: Engine, image: str, home: Path, stop: Stop) -> None:
    """Boots one, and returns once its taker has ended: booting the next any sooner would slow that run."""
    scratch, offer = make_scratch(), offer_path(home)
    owner = owner_through(scratch)
    node = Node(engine, image, scratch, shared=True)
    try:
        node.boot(labels("warm", "node", owner), stop)
        offer.with_suffix(".new").write_text(node.handover.model_dump_json())
        offer.with_suffix(".new").replace(offer)
        _await_taker(node, stop)
    finally:
        offer.unlink(missing_ok=True)
        if _claim(scratch):
            give_back(node)
    with suppress(StoppedError):
        stop.wait_for(lambda: not scratch.exists() or is_abandoned(owner, kept_too=False), float("inf"), interval=0.25)
        give_back(node)


def _await_taker(node: Node, stop: Stop) -> None:
    """Or until the node is old: its logs and its store grow."""
    scratch, deadline = node.folder.parent, time.monotonic() + _LONGEST_WAIT_SECONDS

    def taken() -> bool:
        return (scratch / "taken").exists() or not scratch.exists()

    while time.monotonic() < deadline and not stop.wait_for(taken, _CHECK_SECONDS, interval=0.25):
        node.check_alive()


def _claim(scratch: Path) -> bool:
    """True for one caller only."""
    try:
        (scratch / "taken").mkdir()
    except OSError:
        return False
    return True
