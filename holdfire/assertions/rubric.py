"""The check of a rubric. It reads the stored judgement, so grading again calls no model."""

from pydantic import JsonValue

from holdfire.assertions.finding import Finding, check
from holdfire.core.status import Status
from holdfire.evidence.judgement import Rubric, subject_of
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import AssertionResult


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
