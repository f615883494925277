"""A person's decision on a paused claim."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from holdfire.claims.inputs import altered
from holdfire.claims.lifecycle import execute, submit
from holdfire.claims.policy import first_block
from holdfire.claims.store import ClaimStore
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.model import Model
from holdfire.core.waiting import Stop
from holdfire.evidence.claim_job import Job, Review, State
from holdfire.evidence.claim_plan import Code, Dependency, FileName, Plan, Sentence, Tolerance
from holdfire.provenance.labels import Provenance
from holdfire.provenance.reproduction import Reproduction
from holdfire.sandbox.experiment import NotStartedError

Report = Callable[[str], None]

SHORTEST_HASH = 12

_ABANDONED = "the process that ran the plan ended before its result was stored; it is not run again"


class Changes(Model):
    """What a reviewer replaces in a paused plan. Whatever is None stays as it was."""

    code: Code | None = None
    dependencies: tuple[Dependency, ...] | None = Field(default=None, max_length=20)
    inputs: dict[FileName, str] | None = None
    timeout_seconds: float | None = Field(default=None, gt=0)
    tolerance: float | None = Field(default=None, gt=0)

    def applied_to(self, plan: Plan) -> Plan:
        fields: dict[str, Any] = self.model_dump(exclude_none=True, exclude={"tolerance"})
        if self.tolerance:
            fields["claim"] = plan.claim.model_copy(update={"tolerance": Tolerance(absolute=self.tolerance)})
        return Plan(**{**dict(plan), **fields})


class Ruling(Model):
    """A reviewer's request to approve, reject or modify the plan of a paused claim."""

    claim: str
    decision: Literal["approve", "reject", "modify"]
    by: Sentence
    plan: str | None = None
    """The start of the hash of the plan that was looked at. An approval needs it."""
    note: Sentence | None = None
    changes: Changes = Changes()


def decide(store: ClaimStore, ruling: Ruling, report: Report = lambda _: None) -> Reproduction:
    if ruling.decision != "modify" and ruling.changes != Changes():
        raise InvalidInputError(f"A decision to {ruling.decision} cannot change the plan.", "Modify it first.")
    with _held(store, store.find(ruling.claim)) as found:
        plan = _plan_under_review(found, ruling)
        review = Review(
            decision=ruling.decision, by=ruling.by, plan_sha256=plan.sha256, at=datetime.now(UTC), note=ruling.note
        )
        job = found.job.model_copy(update={"reviews": (*found.job.reviews, review)})
        if ruling.decision == "approve":
            return _approve(store, found, job, plan, report)
        if ruling.decision == "modify":
            return store.save(found.with_job(_modified(found, job, plan, ruling.changes)))
        reason = f"rejected by {ruling.by}" + (f": {ruling.note}" if ruling.note else "")
        return store.save(found.with_job(job.moved(State.BLOCKED, reason)))


def current(store: ClaimStore, claim_id: str) -> Reproduction:
    found = store.load(claim_id)
    if found.job.status is State.EXECUTING:
        with suppress(HoldfireError), _held(store, claim_id) as settled:
            return settled
    return found


@contextmanager
def _held(store: ClaimStore, claim_id: str) -> Iterator[Reproduction]:
    with store.locked(claim_id):
        found = store.load(claim_id)
        if found.job.status is State.EXECUTING:  # Whoever was running it would still hold the lock.
            found = store.save(found.with_job(found.job.moved(State.FAILED, _ABANDONED)))
        yield found


def _plan_under_review(found: Reproduction, ruling: Ruling) -> Plan:
    job, named = found.job, (ruling.plan or "").strip().lower()
    if not found.paused or job.plan is None:
        remedy = "No decision lifts a policy block." if job.block else "A claim is decided once."
        raise InvalidInputError(
            f"Claim {found.id} is {job.status}, not paused: {job.reason}.",
            f"{remedy} Reproduce it again to start anew.",
        )
    look = f"Read the plan with `holdfire review show {found.id}`, and give the hash that it prints."
    if (named or ruling.decision == "approve") and len(named) < SHORTEST_HASH:
        raise InvalidInputError(f"Name the plan by at least {SHORTEST_HASH} characters of its hash.", look)
    if not job.plan.sha256.startswith(named):
        raise InvalidInputError(f"{named} is not the hash of the claim's plan, which may have been modified.", look)
    return job.plan


def _modified(found: Reproduction, job: Job, plan: Plan, changes: Changes) -> Job:
    if (new := changes.applied_to(plan)) == plan:
        raise InvalidInputError("This changes nothing.", "Give other code, data, dependencies, tolerance or timeout.")
    if block := first_block(new, found.allow):
        raise InvalidInputError(f"The policy blocks the modified plan: {block}.", "The claim waits with its old plan.")
    return submit(job, new, found.allow, (f"the plan was modified by {job.reviews[-1].by}, and needs an approval",))


def _approve(store: ClaimStore, found: Reproduction, job: Job, plan: Plan, report: Report) -> Reproduction:
    from holdfire.claims.executors import open_executor  # Only an approval needs Docker's or AWS's client.

    if block := first_block(plan, found.allow):  # The policy may be newer than the pause.
        return store.save(
            found.with_job(job.moved(State.BLOCKED, f"the policy blocked the plan: {block}", block=block))
        )
    with open_executor(found.executor, found.allow, found.id, report) as executor:
        if executor.label is not found.provenance.label:
            raise InvalidInputError(
                f"The plan was reviewed as {found.provenance.label}, and would now run as {executor.label}.",
                "Use the same AWS endpoint as when it was paused, or reproduce the claim again.",
            )
        # Stored first: whatever happens next, this approval is spent.
        job = job.moved(State.EXECUTING, f"approved by {job.reviews[-1].by}")
        store.save(found.with_job(job))
        try:
            job, outcome = execute(job, altered(plan.inputs, secrets.token_hex()), executor, Stop())
        except NotStartedError as error:
            store.save(found.with_job(job.moved(State.AWAITING_APPROVAL, f"nothing ran: {error.cause}")))
            raise
        except BaseException as error:
            store.save(found.with_job(job.moved(State.FAILED, getattr(error, "cause", _ABANDONED))))
            raise
        proof = executor.proof(outcome, None)
        return store.save(found.with_job(job, Provenance.proven_by(proof) if proof else None))
