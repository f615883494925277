"""An assertion is a spec, which holds its settings, and a check, which finds whether the evidence meets it."""

from dataclasses import dataclass
from functools import singledispatch

from pydantic import JsonValue

from holdfire.core.model import Model, Weight
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation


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


def unrecorded(evidence: str, expected: JsonValue) -> Finding:
    return Finding(Status.INCONCLUSIVE, f"no usable record of {evidence}", expected)
