"""Containers are created from digests only: a tag cannot prove that two runs used the same image."""

import re

from docker.errors import NotFound

from holdfire.core.errors import InvalidInputError
from holdfire.engine.connection import Engine, engine_errors

DIGEST = re.compile(r"(\S+@)?sha256:[0-9a-f]{64}")


def require_digest(engine: Engine, image: str, write_as: str = "image: {}") -> str:
    """The id of a pinned image that the engine holds. `write_as` shapes the line offered in place of a tag."""
    with engine_errors(f"looking up the image {image}"):
        try:
            found = engine.api.inspect_image(image)
        except NotFound:
            found = None
    if not DIGEST.fullmatch(image):
        pinned = (found.get("RepoDigests") or [found["Id"]])[0] if found else "NAME@sha256:DIGEST"
        first = "" if found else f"Run `docker pull {image}`, which prints the digest. "
        raise InvalidInputError(
            f"The image {image} is named by a tag, and a tag can move.",
            f"{first}Write this instead: {write_as.format(pinned)}",
        )
    if found is None:
        raise InvalidInputError(
            f"The engine at {engine.address} does not hold the image {image}.",
            f"Pull or load it there: DOCKER_HOST={engine.address} docker pull {image}",
        )
    return str(found["Id"])
