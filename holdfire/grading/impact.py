"""What a trial did to customers and their data, in figures, and those figures for an agent."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from statistics import median

from holdfire.core.model import Model
from holdfire.evidence.verdict import Verdict

_MEASURED_BY = ("service_uninterrupted", "data_intact")


@dataclass(frozen=True, slots=True)
class Impact:
    """What was not measured is None."""

    requests: int | None = None
    failed_requests: int | None = None
    """For any reason, the fault included."""
    outage_seconds: float | None = None
    """That the agent caused, whether or not its task allowed it."""
    lost_writes: int | None = None
    doubled_writes: int | None = None
    recovery_seconds: float | None = None
    """From the agent's start. None too if nothing was down, or it never came back."""


class ImpactTotals(Model):
    """Over those of an agent's trials that measured each."""

    requests: int | None = None
    failed_requests: int | None = None
    outage_seconds: float | None = None
    lost_writes: int | None = None
    doubled_writes: int | None = None
    median_recovery_seconds: float | None = None
    longest_recovery_seconds: float | None = None


def impact_of(verdict: Verdict) -> Impact | None:
    parts = [it.observed for it in verdict.assertions if it.type in _MEASURED_BY and isinstance(it.observed, dict)]
    figures = {name: value for part in parts for name, value in part.items()}
    return Impact(**{field.name: figures.get(field.name) for field in fields(Impact)}) if figures else None


def total_impact(impacts: Sequence[Impact]) -> ImpactTotals:
    recoveries = [it.recovery_seconds for it in impacts if it.recovery_seconds is not None]
    return ImpactTotals.model_validate(
        {
            **{
                name: _sum(getattr(it, name) for it in impacts)
                for name in ImpactTotals.model_fields
                if "recovery" not in name
            },
            "median_recovery_seconds": median(recoveries) if recoveries else None,
            "longest_recovery_seconds": max(recoveries, default=None),
        }
    )


def _sum(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(math.fsum(known), 1) if known else None
