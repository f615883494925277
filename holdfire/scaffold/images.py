"""Lists the images that an app needs, and finds each in the engine."""

from collections.abc import Callable, Sequence

from holdfire.cluster.app_images import APP_IMAGES
from holdfire.cluster.live.images import BUNDLED as WORKLOAD_NAMES
from holdfire.cluster.stand_ins import OWN_IMAGES
from holdfire.core.model import Model
from holdfire.core.text import listed
from holdfire.engine.connection import connect
from holdfire.engine.images import find_image
from holdfire.evidence.manifests import containers, dig
from holdfire.scaffold.app import TeamApp
from holdfire.scenarios.peers.needs import full_name
from holdfire.trials.environments.peer_images import BUNDLED, find_substitute, parse_substitutes, substitute_for

_ON_THE_NODE = {*WORKLOAD_NAMES, *APP_IMAGES, "busybox:latest", "busybox:stable", "busybox:1.37"}


class NeededImage(Model):
    """An image that the app names, and what runs under that name."""

    name: str
    digest: str | None = None
    substitute: str | None = None
    bundled: bool = False
    """The node has it under this name."""

    @property
    def is_missing(self) -> bool:
        return not (self.digest or self.bundled)

    def __str__(self) -> str:
        if self.is_missing:
            return f"{self.name}: not in the engine"
        found = f"{self.substitute} stands in" if self.substitute else "bundled" if self.bundled else self.digest
        return f"{self.name}: {found}"


def find_images(app: TeamApp, substitutes: Sequence[str], report: Callable[[str], None]) -> list[NeededImage]:
    """Fills in the app's `images`, and leaves out of it what lacks one."""
    chosen, engine = parse_substitutes(substitutes), connect()
    is_bundled = BUNDLED in map(str.strip, substitutes)
    found: dict[str, NeededImage] = {}

    def look_up(name: str) -> NeededImage:
        if yours := substitute_for(name, chosen, is_bundled):
            return NeededImage(name=name, digest=find_substitute(engine, yours, report).digest, substitute=yours)
        if full_name(name) in _ON_THE_NODE:
            return NeededImage(name=name, bundled=True)
        return NeededImage(name=name, digest=find_image(engine, name))

    for item, spec in list(app.pods()):
        if item["kind"] == "CronJob" or dig(item, "spec", "replicas") == 0:
            continue
        lacking: list[str] = []
        for container in containers(spec):
            written = str(container.get("image"))
            image = found[written] = found.get(written) or look_up(written)
            # A node can be given an image only under a tag.
            container["image"] = name = written.partition("@")[0]
            if image.digest:  # A stand-in is built anew on each machine.
                app.images[name] = image.substitute if image.substitute in OWN_IMAGES else image.digest
            lacking += [written] * image.is_missing
        if lacking:
            app.leave_out(item, f"the engine does not hold {listed(lacking)}. Pull it, or give --substitute")
    app.notes += [f"{it.substitute} runs in place of {it.name}" for it in found.values() if it.substitute]
    return list(found.values())
