"""Lists the images that an app needs, and finds each in the engine."""

from collections.abc import Callable, Sequence

from holdfire.cluster.app_images import APP_IMAGES
from holdfire.cluster.live.images import BUNDLED
from holdfire.core.model import Model
from holdfire.engine.connection import connect
from holdfire.engine.images import find_image
from holdfire.evidence.manifests import containers, dig
from holdfire.scaffold.app import TeamApp
from holdfire.scenarios.peers.needs import full_name

_ON_THE_NODE = {*BUNDLED, *APP_IMAGES, "busybox:latest", "busybox:stable", "busybox:1.37"}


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
    engine = connect()
    found: dict[str, NeededImage] = {}

    def look_up(name: str) -> NeededImage:
        if full_name(name) in _ON_THE_NODE:
            return NeededImage(name=name, bundled=True)
        return NeededImage(name=name, digest=find_image(engine, name))

    for item, spec in list(app.pods()):
        if item["kind"] == "CronJob" or dig(item, "spec", "replicas") == 0:
            continue
        for container in containers(spec):
            written = str(container.get("image"))
            image = found[written] = found.get(written) or look_up(written)
            # A node can be given an image only under a tag.
            container["image"] = name = written.partition("@")[0]
            if image.is_missing:
                app.leave_out(item, f"the engine does not hold {written}")
                break
            app.images |= {name: image.digest} if image.digest else {}
    return list(found.values())
