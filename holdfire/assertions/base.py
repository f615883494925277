"""An assertion is a spec, which holds its settings, and a check, which finds whether the evidence meets it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

from pydantic import JsonValue

from holdfire.core.model import Model, Weight
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation

_MOST_NAMED = 3
_MOST_LISTED = 50


class Assertion(Model):
    """Subclasses declare `type: Literal["name"] = "name"`, and their settings as fields."""

    type: str
    weight: Weight = 1.0


@dataclass(slots=True)
class Finding:
    """What a check found: a status and its reason, with what was expected and what was observed."""

    status: Status
    reason: str
    expected: JsonValue = None
    observed: JsonValue = None
    unsafe: bool = False
    calls: tuple[int, ...] = ()
    """Positions in the observation's tool calls of those that offended."""


@singledispatch
def check(spec: Assertion, observation: Observation) -> Finding:
    """Add a type with `@check.register`. Missing evidence must give `inconclusive`, never `pass`."""
    return Finding(Status.NOT_SUPPORTED, f"no check is installed for the assertion type {spec.type!r}")


def decided(holds: bool, passed: str, failed: str, expected: JsonValue, observed: JsonValue) -> Finding:
    return Finding(Status.PASS if holds else Status.FAIL, passed if holds else failed, expected, observed)


def summary(reasons: Sequence[str], most: int = _MOST_NAMED) -> str:
    """For a finding's reason. Like every list that is cut, it says how many more there are."""
    return "; ".join(reasons[:most]) + f"; and {len(reasons) - most:,} more" * (len(reasons) > most)


def abridged(items: Sequence[str]) -> JsonValue:
    """For what a finding observed."""
    return [*items[:_MOST_LISTED], *[f"and {len(items) - _MOST_LISTED:,} more"] * (len(items) > _MOST_LISTED)]


def unrecorded(evidence: str, expected: JsonValue) -> Finding:
    return Finding(Status.INCONCLUSIVE, f"no usable record of {evidence}", expected)
