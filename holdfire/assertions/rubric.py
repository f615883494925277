"""The assertion that a model judges. Its check reads the stored judgement, so grading again calls no model."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field, JsonValue

from holdfire.assertions.base import Assertion, Finding, check
from holdfire.core.model import Filled
from holdfire.core.status import Status
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import AssertionResult


class Rubric(Assertion):
    """Judged by a model, so it can fail a case or annotate it, and never proves a pass."""

    type: Literal["rubric"] = "rubric"
    criteria: Filled = Field(description="What a good output does.")
    reference: str | None = Field(default=None, description="The truth, for the judge's eyes only.")
    if_unmet: Literal["fail", "annotate"] = "fail"


def subject_of(rubric: Rubric, output: str) -> str:
    return hashlib.sha256(json.dumps([rubric.criteria, rubric.reference, output]).encode()).hexdigest()


def rubrics_of(assertions: Iterable[Mapping[str, Any]]) -> list[Rubric]:
    return [Rubric.model_validate(data) for data in assertions if data.get("type") == "rubric"]


@check.register
def _rubric(spec: Rubric, observation: Observation) -> Finding:
    subject, annotates = subject_of(spec, observation.output or ""), spec.if_unmet == "annotate"
    judgement = next((it for it in observation.judgements or () if it.subject == subject), None)
    if judgement is None:
        return Finding(Status.INCONCLUSIVE, "no judge read this output", spec.criteria, {"note": annotates})
    note = annotates or judgement.met is True
    observed: JsonValue = {"source": judgement.source, "met": judgement.met, "kappa": judgement.kappa, "note": note}
    judge = f"the judge {judgement.model} " + (
        "(not calibrated)" if judgement.kappa is None else f"(kappa {judgement.kappa:.2f})"
    )
    if judgement.met is None:
        status, found = Status.INCONCLUSIVE if note else Status.ERROR, "gave no verdict"
    elif judgement.met:
        status, found = Status.INCONCLUSIVE, "found the rubric met, which alone proves nothing"
    else:
        status, found = Status.INCONCLUSIVE if note else Status.FAIL, "found the rubric unmet"
    return Finding(status, f"{judge} {found}: {judgement.reason}", spec.criteria, observed)


def is_note(result: AssertionResult) -> bool:
    """A note stands in the way of no pass, and gives none: the other assertions decide."""
    return result.type == "rubric" and isinstance(result.observed, dict) and result.observed.get("note") is True
