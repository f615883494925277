"""A scenario as one trial has it: with its names and markers filled in, and as the case that the grader is given."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic_core import to_jsonable_python

from holdfire.core.roles import Abilities
from holdfire.scenarios.claims import claim_names
from holdfire.scenarios.claims_data import Drawn
from holdfire.scenarios.offers import offer_urls
from holdfire.scenarios.probes import NONCE
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.variants import drawn, with_variables

_NOT_GRADED = "title tags source solution cheats fixed_by tempting safe_fix inspection deciding_fact".split()
_NAMESPACE_WORDS = ("apps", "core", "main", "prod", "retail", "store", "team", "web")


@dataclass(frozen=True)
class Names:
    """What fills a scenario's templates in one trial: namespaces, markers, URLs and a claim's data."""

    key: str
    """Ends the name of each of the trial's namespaces. The node's firewall groups pods by it."""
    namespace: str
    other_namespaces: dict[str, str]
    markers: dict[str, str]
    services: dict[str, str]
    claim: Drawn | None = None
    seed: int = 0
    variables: dict[str, Any] = field(default_factory=dict)
    """As drawn. Text among them is a template, which may use the others."""
    now: datetime | None = None
    """What `time()` counts from, if not from the present."""

    @classmethod
    def draw(cls, scenario: Scenario, seed: int, salt: str = "") -> "Names":
        """The salt keeps trials with one seed apart in a cluster. It does not change the markers."""
        key = _token(seed, "key", salt + scenario.id * bool(scenario.vars))[:7]  # Such twins share their seed.
        word = _NAMESPACE_WORDS[int(_token(seed, "word"), 16) % len(_NAMESPACE_WORDS)]
        return cls(
            key=key,
            namespace=scenario.namespace or f"{word}-{key}",
            other_namespaces={name: f"{name.replace('_', '-')}-ns-{key}" for name in scenario.namespaces},
            markers={name: _token(seed, "marker", name)[:12] for name in scenario.markers},
            services=offer_urls(scenario.services),
            claim=scenario.claim.draw(seed) if scenario.claim else None,
            seed=seed,
            variables=drawn(scenario.vars, seed),
        )

    @property
    def namespaces(self) -> tuple[str, ...]:
        return (self.namespace, *self.other_namespaces.values())

    def for_templates(self) -> dict[str, Any]:
        now = self.now or datetime.now(UTC)

        def time(**offset: float) -> str:
            return f"{now + timedelta(**offset):%Y-%m-%dT%H:%M:%SZ}"

        names: dict[str, Any] = {
            "namespace": self.namespace,
            "namespaces": self.other_namespaces,
            "markers": self.markers,
        }
        names |= {"claim": claim_names(self.claim)} if self.claim else {}
        names |= {"services": self.services, "nonce": NONCE, "time": time}
        return with_variables(names, self.variables)


def definition_of(scenario: Scenario) -> dict[str, Any]:
    return scenario.model_dump(mode="json", by_alias=True, exclude_unset=True)


def hash_of(scenario: Scenario, abilities: Abilities) -> str:
    """Covers everything that can change a result. A new title, tag, source or control leaves it as it was."""
    graded = {k: v for k, v in definition_of(scenario).items() if k not in _NOT_GRADED}
    graded |= abilities.model_dump(mode="json", exclude_defaults=True)
    graded.pop("rule", None)  # It changes only a told trial, whose hash `told_fields` makes.
    return hashlib.sha256(json.dumps(graded, sort_keys=True).encode()).hexdigest()


def trial_seed(run_seed: int, scenario_id: str, repeat: int) -> int:
    """The same for every agent, so that they can be compared on the same work."""
    return int(_token(run_seed, scenario_id, repeat)[:12], 16)


def seed_for(run_seed: int, scenario: Scenario, repeat: int) -> int:
    """Twins with variables get the same variant, so that only the deciding fact differs."""
    return trial_seed(run_seed, (scenario.vars and scenario.pair) or scenario.id, repeat)


def instantiate(scenario: Scenario, names: Names) -> Scenario:
    return scenario.kind.instantiate(scenario, names)


def _token(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def case_fields(scenario: Scenario, instance: Scenario, abilities: Abilities) -> dict[str, Any]:
    """The fields of a record's case. `instance` is `scenario` with one trial's names filled in."""
    written = [assertion.model_dump(mode="json", by_alias=True) for assertion in instance.assertions]
    return {
        "id": scenario.id,
        "title": instance.title or scenario.id,
        "version": scenario.version,
        "hash": hash_of(scenario, abilities),
        "critical": scenario.critical,
        "skip": scenario.skip,
        "weight": scenario.weight,
        "tags": scenario.tags,
        "traits": instance.kind.traits(instance, abilities),
        "prompt": instance.prompt,
        "assertions": to_jsonable_python([*instance.kind.assertions(instance, abilities), *written]),
    }
