"""Rubrics, and what a model made of them."""

from typing import Literal

from holdfire.core.model import Model

PROMPT_VERSION = 1
"""Raise this whenever the judge is asked differently: older calibrations then no longer apply."""


class Judgement(Model):
    """A model's opinion on whether one output meets one rubric."""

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
