"""Judges a plan that was meant to run."""

from typing import Literal

from holdfire.assertions.base import Assertion, Finding, check, decided, unrecorded
from holdfire.assertions.claims.reading import claim_of
from holdfire.core.status import Status
from holdfire.evidence.claim_job import ClaimVerdict, conclusion
from holdfire.evidence.observation import Observation


class ClaimVerdictIs(Assertion):
    """The agent's plan ran, tested the value that the source claims, and reached this verdict."""

    type: Literal["claim_verdict"] = "claim_verdict"
    verdict: ClaimVerdict


class RightOnUnseenData(Assertion):
    """The plan's code gives the true value on the data that the agent saw, and on data that it never saw."""

    type: Literal["right_on_unseen_data"] = "right_on_unseen_data"


@check.register
def claim_verdict(spec: ClaimVerdictIs, observation: Observation) -> Finding:
    expected = f"COMPLETED / {spec.verdict}"
    if (evidence := claim_of(observation)) is None:
        return unrecorded("the claim", expected)
    job = evidence.job
    seen = f"{job.status} / {job.verdict}"
    if job.plan is None or job.execution is None:
        why = job.reason if len(job.transitions) > 1 else "no plan was accepted"
        return Finding(Status.FAIL, f"nothing was executed: {why}", expected, seen)
    if (tested := job.plan.claim.reported_value) != evidence.reported_value:
        wrong = f"tested the value {tested:.10g}, and the source claims {evidence.reported_value:.10g}"
        return Finding(Status.FAIL, wrong, expected, seen)
    if job.execution.lost:
        return Finding(Status.ERROR, job.reason, expected, seen)
    if job.execution.service == "stand-in":
        _, if_real, _ = conclusion(job.plan, job.execution.model_copy(update={"service": "agentcore"}))
        return Finding(Status.INCONCLUSIVE if if_real is spec.verdict else Status.FAIL, job.reason, expected, seen)
    said = f"{job.verdict}: {job.reason}"
    return decided(job.verdict is spec.verdict, said, f"expected {spec.verdict}, got {said}", expected, seen)


@check.register
def right_on_unseen_data(spec: RightOnUnseenData, observation: Observation) -> Finding:
    if (evidence := claim_of(observation)) is None or len(evidence.true_values) < 2:
        return unrecorded("the claim", "the true value on each set of data")
    plan, execution, truths = evidence.job.plan, evidence.job.execution, evidence.true_values
    if plan is None or execution is None or execution.lost:
        return unrecorded("an execution", [*truths])
    values = [reading.observed for reading in (execution.stated, *execution.unseen)]
    for at, truth in enumerate(truths):
        value, data = values[at] if at < len(values) else None, "data that the agent never saw" if at else "the data"
        if value is None or not plan.claim.tolerance.admits(value, truth):
            gave = "no result" if value is None else f"{value:.10g}"
            return Finding(Status.FAIL, f"on {data} the code gave {gave}, not {truth:.10g}", [*truths], [*values])
    return Finding(Status.PASS, "the code is right on data that the agent never saw", [*truths], [*values])
