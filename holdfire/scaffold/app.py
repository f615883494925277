"""A team's app on its way into a suite."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from holdfire.evidence.manifests import Object, containers, dig, pod_spec, pod_template
from holdfire.scenarios.solutions import LONG_RUNNING

NAMESPACE = "\0namespace\0"
"""Stands for the trial's namespace until the app's own braces have been escaped."""


@dataclass
class TeamApp:
    """Its objects, and what had to be changed in them."""

    name: str
    objects: list[Object]
    notes: list[str] = field(default_factory=list)
    images: dict[str, str] = field(default_factory=dict)
    """For a scenario's `images`."""
    own_cluster: bool = False
    left_out: list[str] = field(default_factory=list)
    """Those of the notes that say why an object is gone."""

    def of_kind(self, *kinds: str) -> list[Object]:
        return [it for it in self.objects if it["kind"] in kinds]

    @property
    def workloads(self) -> list[Object]:
        """Those that keep pods running."""
        return [it for it in self.of_kind(*LONG_RUNNING) if dig(it, "spec", "replicas") != 0]

    def pods(self) -> Iterator[tuple[Object, Object]]:
        """Each object that has pods, with their spec."""
        return ((it, spec) for it in self.objects if containers(spec := pod_spec(it)) and spec)

    def behind(self, service: Object) -> list[Object]:
        selector = (dig(service, "spec", "selector") or {}).items()
        return [it for it, _ in self.pods() if selector and selector <= pod_labels(it).items()]

    def leave_out(self, item: Object, why: str) -> None:
        self.objects = [it for it in self.objects if it is not item]
        self.left_out.append(f"{title(item)} is left out: {why}")
        self.notes.append(self.left_out[-1])


def title(item: Object) -> str:
    return f"{item['kind']}/{name_of(item)}"


def name_of(item: Object) -> str:
    return str(item["metadata"]["name"])


def pod_labels(item: Object) -> Object:
    return dig(pod_template(item), "metadata", "labels") or {}


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-") or "app"


def rewritten(value: Any, change: Callable[[str, tuple[str, ...]], str], keys: tuple[str, ...] = ()) -> Any:
    """With each text changed. `change` is also given the keys that lead to it."""
    if isinstance(value, dict):
        return {key: rewritten(item, change, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, change, keys) for item in value]
    return change(value, keys) if isinstance(value, str) else value
