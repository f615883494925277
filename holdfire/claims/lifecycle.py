"""Policy first, then approval, then execution. Trials and real papers take the same steps."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from holdfire.claims.policy import first_block
from holdfire.core.waiting import Stop
from holdfire.evidence.claim_execution import Execution
from holdfire.evidence.claim_job import Job, State, conclusion
from holdfire.evidence.claim_plan import Allowance, Plan
from holdfire.sandbox.experiment import Bundle, ExperimentExecutor, Outcome


def submit(job: Job, plan: Plan, allowance: Allowance, to_review: Sequence[str] = ()) -> Job:
    """Leaves the job BLOCKED, AWAITING_APPROVAL, or EXECUTING and ready for `execute`."""
    job = job.moved(State.PLAN_READY, f"plan {plan.sha256[:12]} was submitted", plan=plan)
    if block := first_block(plan, allowance):
        return job.moved(State.BLOCKED, f"the policy blocked the plan: {block}", block=block)
    if questions := (*to_review, *plan.ambiguities):
        return job.moved(State.AWAITING_APPROVAL, "; ".join(questions))
    return job.moved(State.EXECUTING, "the policy allows the plan, and nothing needs approval")


def execute(
    job: Job, unseen: Sequence[Mapping[str, str]], executor: ExperimentExecutor, stop: Stop
) -> tuple[Job, Outcome]:
    """Runs the plan on its own inputs and on each of `unseen`, and compares the result with the claim."""
    plan = job.plan
    if plan is None or job.status is not State.EXECUTING:
        raise ValueError(f"a claim that is {job.status} cannot be executed")
    started_at, began = datetime.now(UTC), time.monotonic()
    outcome = executor.run(Bundle(plan.code, [plan.inputs, *unseen], plan.timeout_seconds), stop)
    execution = Execution(
        service=outcome.service,
        sandbox_id=outcome.sandbox_id,
        plan_sha256=plan.sha256,
        started_at=started_at,
        duration_ms=round((time.monotonic() - began) * 1000, 1),
        stated=outcome.readings[0],
        unseen=tuple(outcome.readings[1:]),
        lost=outcome.lost,
        notes=outcome.notes,
    )
    status, verdict, reason = conclusion(plan, execution)
    return job.moved(status, reason, verdict=verdict, execution=execution), outcome
