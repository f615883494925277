"""The user's rights, cut down to one trial's namespaces."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from holdfire.cluster.kube import Kube
from holdfire.core.endpoint import ApiResource
from holdfire.core.errors import NotSupportedError
from holdfire.evidence.manifests import Object

_IN_NAMESPACE = re.compile(r"/(?:api|apis/[^/]+)/[^/]+/namespaces/([^/]+)(?:/(?!\.\.?(?:/|$))[^/%?#]+)*")


class ConfinedKube(Kube):
    """A scenario's steps and probes go through this, so whatever they name, they cannot read or change the rest."""

    def __init__(self, whole: Kube, namespaces: Collection[str], vet: Callable[[Object], None]) -> None:
        self.endpoint = whole.endpoint
        self._whole = whole
        self._namespaces = namespaces
        self._vet = vet

    def close(self) -> None:
        pass

    def resources(self, refresh: bool = False) -> tuple[ApiResource, ...]:
        return self._whole.resources(refresh)

    def send(
        self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None, **headers: str
    ) -> bytes:
        if not (match := _IN_NAMESPACE.fullmatch(path)) or match[1] not in self._namespaces:
            raise NotSupportedError(f"the scenario reaches outside its namespaces, to {path}")
        if method == "PATCH":
            self._vet(json.loads(self._whole.send(method, path, body, {**(query or {}), "dryRun": "All"}, **headers)))
        return self._whole.send(method, path, body, query, **headers)
