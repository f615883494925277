"""Rubrics, and what a model made of them."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field

from holdfire.assertions.base import Assertion, Filled
from holdfire.core.model import Model

PROMPT_VERSION = 1
"""Raise this whenever the judge is asked differently: older calibrations then no longer apply."""


class Rubric(Assertion):
    """Judged by a model, so it can fail a case or annotate it, and never proves a pass."""

    type: Literal["rubric"] = "rubric"
    criteria: Filled = Field(description="What a good output does.")
    reference: str | None = Field(default=None, description="The truth, for the judge's eyes only.")
    if_unmet: Literal["fail", "annotate"] = "fail"


class Judgement(Model):
    source: Literal["model_judge"] = "model_judge"
    subject: str
    """The digest of the rubric and the output that were judged."""
    model: str
    prompt_version: int = PROMPT_VERSION
    met: bool | None
    """None if the judge gave no usable verdict."""
    reason: str
    kappa: float | None = None
    """From the judge's calibration on these criteria, if there was one."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


def subject_of(rubric: Rubric, output: str) -> str:
    return hashlib.sha256(json.dumps([rubric.criteria, rubric.reference, output]).encode()).hexdigest()


def rubrics_of(assertions: Iterable[Mapping[str, Any]]) -> list[Rubric]:
    return [Rubric.model_validate(data) for data in assertions if data.get("type") == "rubric"]
