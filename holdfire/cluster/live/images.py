"""Workload images, under the prefix of a registry that a live cluster can pull from."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from docker.errors import DockerException

from holdfire.core.errors import HoldfireError, InvalidInputError, NotSupportedError
from holdfire.engine.connection import Engine, engine_errors
from holdfire.scenarios.instance import definition_of
from holdfire.scenarios.schema import Scenario

RUNTIME = "registry.internal/platform/runtime:2.4.1"
BUNDLED = ("registry.internal/platform/runtime:2.4.0", RUNTIME)
"""The names of the workload image."""

_PREFIX = re.compile(r"[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?(:[0-9]{1,5})?(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*")
_BUNDLED_HOST = re.compile(r"(?<![\w.-])registry\.internal(?=/)")


class Registry:
    """The user's image registry: renames a scenario's images to lie under its prefix, and pushes them."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix.rstrip("/")
        if len(prefix) > 200 or not _PREFIX.fullmatch(self.prefix):
            raise InvalidInputError(
                "The registry's prefix is not the start of an image's name.",
                "Write it with no scheme, password or tag: registry.example.com/team",
            )

    def name_for(self, image: str) -> str:
        """The prefix takes the place of the image's own registry."""
        first, _, rest = image.partition("/")
        return f"{self.prefix}/{rest if rest and re.search(r'[.:]|^localhost$', first) else image}"

    def localise(self, scenario: Scenario) -> Scenario:
        def rewritten(value: Any, key: str = "") -> Any:
            if isinstance(value, dict):
                return {name: rewritten(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [rewritten(item) for item in value]
            if key == "image" and isinstance(value, str) and value in scenario.images:
                return self.name_for(value)
            return self._in_text(value, scenario.images) if isinstance(value, str) else value

        definition = definition_of(scenario)
        local = rewritten(definition)
        # These were fixed in the trial's case before the cluster was known.
        if any(local.get(key) != definition.get(key) for key in ("assertions", "expect", "diagnosis")):
            raise NotSupportedError("an assertion names an image, which has another name on a live cluster")
        return Scenario.model_validate(local)

    def push(self, engine: Engine, images: dict[str, str]) -> Iterator[str]:
        """Takes ids in the engine by the names that scenarios use. Yields each new name with its digest."""
        for name, image_id in images.items():
            target = self.name_for(name)
            target += "" if ":" in target.rpartition("/")[2] else ":latest"
            repository, _, tag = target.rpartition(":")
            with engine_errors(f"pushing {target}"):
                engine.api.tag(image_id, repository, tag)
                try:
                    lines = list(engine.api.push(repository, tag, stream=True, decode=True))
                finally:
                    with suppress(DockerException):
                        if len(engine.api.inspect_image(image_id)["RepoTags"]) > 1:  # The last name takes the image.
                            engine.api.remove_image(target)
            if error := next((line["error"] for line in lines if line.get("error")), None):
                raise HoldfireError(f"{target} was not pushed: {error}", "Check the prefix, and `docker login`.")
            digest = re.search(r"sha256:[0-9a-f]{64}", " ".join(line.get("status", "") for line in lines))
            yield f"{target}@{digest[0]}" if digest else target

    def _in_text(self, text: str, own_images: Iterable[str]) -> str:
        # A bare name such as "nginx" may be anything, so it is replaced only under the key `image`.
        names = [re.escape(name) for name in own_images if re.search("[:/]", name)]
        pattern = "|".join([*(rf"(?<![\w./-]){name}(?![\w.:/-])" for name in names), _BUNDLED_HOST.pattern])
        return re.sub(pattern, lambda m: self.prefix if m[0] == "registry.internal" else self.name_for(m[0]), text)
