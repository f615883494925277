"""Pins the images of peers' tasks to what the user's engine holds, and says how their scores are adapted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby

from holdfire.cluster.stand_ins import OWN_IMAGES, name_of, stand_in_for, stand_in_named
from holdfire.core.errors import InvalidInputError
from holdfire.core.settings import Settings
from holdfire.engine.connection import Engine, connect
from holdfire.engine.images import Report, ensure_image, find_image
from holdfire.evidence.peer import PeerImage
from holdfire.scenarios.peers.needs import full_name, repository_of, short_name
from holdfire.scenarios.peers.tags import may_exist, usual_names
from holdfire.scenarios.peers.task import PeerTask
from holdfire.scenarios.schema import Scenario

BUNDLED = "bundled"

_EVERYDAY = ("busybox", "curlimages/curl", "nginx")
"""What agents start unasked. Copying every stand-in into every node would take longer than most trials."""
_HARNESSES = {"harbor": "Harbor", "k8s-ai-bench": "k8s-ai-bench"}
_IMAGE = re.compile(
    r"[a-z0-9][a-z0-9.-]*(:\d+(?=/))?([/_]+[a-z0-9][a-z0-9.-]*)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", re.ASCII
)
_EXAMPLE = f"Write it as --substitute nginx:1.27=holdfire/nginx, or give --substitute {BUNDLED}."


def with_images(
    scenarios: list[Scenario], substitutes: Sequence[str], executes: bool, report: Report = lambda _: None
) -> list[Scenario]:
    is_bundled = BUNDLED in map(str.strip, substitutes)
    chosen = parse_substitutes(substitutes)
    if substitutes and not any(scenario.peer for scenario in scenarios):
        raise InvalidInputError(
            "--substitute is for peers' tasks, and this run has none.", "A scenario names its images under `images`."
        )
    if not executes or not (substitutes or any(it.peer and it.peer.wanted_images for it in scenarios)):
        return scenarios
    engine = connect()
    for yours in chosen.values():  # A misspelt one is refused, whether or not a task wants it.
        find_substitute(engine, yours, report)

    @cache
    def pin(name: str) -> PeerImage | None:
        if yours := substitute_for(name, chosen, is_bundled and may_exist(name)):
            return find_substitute(engine, yours, report)
        return PeerImage(digest=digest) if (digest := find_image(engine, name)) else None

    def on_offer(peer: PeerTask) -> list[str]:
        repositories = {*_EVERYDAY, *filter(stand_in_for, map(repository_of, peer.wanted_images))} if is_bundled else ()
        return [*map(full_name, chosen), *(name for it in repositories for name in usual_names(it))]

    def pinned(peer: PeerTask) -> PeerTask:
        # These tasks leave it to the agent which image it runs.
        extra = on_offer(peer) if peer.format == "k8s-ai-bench" and peer.verifier else ()
        names = sorted({*peer.wanted_images, *extra} - {*peer.broken_images})
        return peer.model_copy(update={"images": {name: it for name in names if "@" not in name and (it := pin(name))}})

    return [it.model_copy(update={"peer": pinned(it.peer)}) if it.peer else it for it in scenarios]


def adaptation_notes(scenarios: Sequence[Scenario]) -> Iterator[str]:
    peers = [scenario.peer for scenario in scenarios if scenario.peer]
    for harness in sorted({_HARNESSES[peer.format] for peer in peers}):
        yield (
            f"Scores on {harness} tasks are adapted: the tasks ran unchanged, but on Holdfire's cluster and in its "
            f"sandboxes. Do not compare them with scores from {harness} itself."
        )
    stand_ins = {(own, name) for it in scenarios for name, own in it.images.items() if stand_in_named(own)}
    yield from (f"The image {own} stood in for {name}." for own, name in sorted(stand_ins))
    used = {(it.substitute, it.digest, name) for peer in peers for name, it in peer.images.items() if it.substitute}
    for (substitute, digest), group in groupby(sorted(used), key=lambda it: it[:2]):
        yield f"The image {substitute} ({digest[:19]}) stood in for {', '.join(name for *_, name in group)}."


def parse_substitutes(substitutes: Sequence[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for written in (it for it in substitutes if it.strip() != BUNDLED):
        wanted, _, yours = (part.strip() for part in written.partition("="))
        if not (_IMAGE.fullmatch(wanted) and _IMAGE.fullmatch(yours)):
            raise InvalidInputError(f"--substitute {written!r} is not WANTED=YOURS, two images.", _EXAMPLE)
        if chosen.setdefault(short_name(wanted), yours) != yours:
            raise InvalidInputError(f"--substitute gives {wanted} two substitutes.", "Keep one.")
    return chosen


def substitute_for(name: str, chosen: Mapping[str, str], is_bundled: bool) -> str | None:
    """The user's choice for this tag, then for the repository, then Holdfire's own stand-in."""
    stand_in = stand_in_for(name) if is_bundled else None
    return chosen.get(short_name(name)) or chosen.get(repository_of(name)) or (name_of(stand_in) if stand_in else None)


def find_substitute(engine: Engine, yours: str, report: Report = lambda _: None) -> PeerImage:
    if recipe := stand_in_named(yours):
        return PeerImage(digest=ensure_image(engine, recipe, Settings().cache, report), substitute=yours)
    if digest := find_image(engine, yours):
        return PeerImage(digest=digest, substitute=yours)
    raise InvalidInputError(
        f"The engine at {engine.address} does not hold the substitute {yours}.",
        f"Pull or load it there, or name one of Holdfire's own: {', '.join(sorted(OWN_IMAGES))}.",
    )
