"""The assertion that a number is within a tolerance."""

import re
from fractions import Fraction
from itertools import islice
from typing import Literal

from pydantic import JsonValue

from holdfire.assertions.base import Assertion, Finding, check, decided, unrecorded
from holdfire.assertions.output import EXCERPT, json_object
from holdfire.core.model import Filled, Limit, Number
from holdfire.core.status import Status
from holdfire.core.text import shortened
from holdfire.evidence.observation import Observation

_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_.])[-+]?(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?:[.,][0-9]++)*+"
)


class Numeric(Assertion):
    """The output's one number, or the number at `key` of its JSON, is within tolerance of `value`."""

    type: Literal["numeric"] = "numeric"
    value: Number
    tolerance: Limit = 0.0
    relative_tolerance: Limit = 0.0
    key: Filled | None = None


@check.register
def _numeric(spec: Numeric, observation: Observation) -> Finding:
    # Exact decimals: 0.4 is within 0.1 of 0.3, which floats deny.
    target = Fraction(str(spec.value))
    margin = max(Fraction(str(spec.tolerance)), abs(target) * Fraction(str(spec.relative_tolerance)))
    expected: JsonValue = spec.model_dump(exclude={"type", "weight"}, exclude_defaults=True)
    if observation.output is None:
        return unrecorded("the output", expected)
    numbers, seen = _numbers(observation.output, spec.key), shortened(observation.output, EXCERPT)
    if not numbers:
        return Finding(Status.FAIL, "the output has no number" + (f" at {spec.key!r}" * bool(spec.key)), expected, seen)
    if len(numbers) > 1 or (number := _exact(numbers[0])) is None:
        return Finding(Status.INCONCLUSIVE, "the output does not hold one plain number", expected, seen)
    close = abs(number - target) <= margin
    reason = f"{shortened(numbers[0], 40)} is {'within' if close else 'outside'} the tolerance around {spec.value:g}"
    return decided(close, reason, reason, expected, seen)


def _numbers(output: str, key: str | None) -> list[str]:
    if key is None:
        return [match[0] for match in islice(_NUMBER.finditer(output.replace("\u2212", "-")), 2)]
    value = (json_object(output) or {}).get(key)
    return [str(value)] if type(value) in (int, float) else []


def _exact(text: str) -> Fraction | None:
    try:
        return Fraction(str(float(text)))  # Through float, so that 1e999999999 is not expanded.
    except ValueError:
        return None
