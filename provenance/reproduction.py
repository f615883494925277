"""The evidence about one claim in a real paper."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from holdfire.core.model import Model
from holdfire.core.status import ExitCode
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.evidence.claim_job import ClaimVerdict, Job, State
from holdfire.evidence.claim_plan import Allowance
from holdfire.provenance.labels import Provenance, Sha256


class Source(Model):
    """The paper that a claim was taken from."""

    origin: str
    sha256: Sha256
    licence: str | None = None
    """The paper's own words. Nothing has checked what they allow."""
    instructions: tuple[str, ...] = ()
    """Passages that give orders to an AI reader."""
    gaps: tuple[str, ...] = ()


class ModelCalls(Model):
    """How much use was made of the model that read the paper and wrote the plan."""

    name: str
    calls: int = Field(ge=0)
    input_tokens: int | None = None
    output_tokens: int | None = None


class Reproduction(Model):
    """All that is stored about the test of one claim in a paper."""

    schema_version: Literal[1] = 1
    id: str
    created_at: AwareDatetime
    holdfire_version: str
    source: Source
    model: ModelCalls
    executor: ExecutorName
    allow: Allowance
    provenance: Provenance
    concerns: tuple[str, ...] = ()
    """The critic's, about the first plan."""
    job: Job
    plan_sha256: Sha256 | None = None
    """What an approval names."""

    @model_validator(mode="after")
    def _is_proven(self) -> Self:
        self.provenance.require_proof_of(self.job.execution)
        if self.provenance.executed and self.job.execution is None:
            raise ValueError("the provenance claims an execution, and there is none")
        if self.job.execution and not self.job.reviews:
            raise ValueError("a paper's plan cannot run without a review")
        if self.plan_sha256 != (self.job.plan.sha256 if self.job.plan else None):
            raise ValueError("plan_sha256 is not the plan's hash")
        return self

    def with_job(self, job: Job, provenance: Provenance | None = None) -> Self:
        changes = {"job": job, "plan_sha256": job.plan.sha256 if job.plan else None}
        return type(self)(**{**dict(self), **changes, "provenance": provenance or self.provenance})

    @property
    def paused(self) -> bool:
        return self.job.status is State.AWAITING_APPROVAL

    @property
    def exit_code(self) -> ExitCode:
        codes = {ClaimVerdict.PASS: ExitCode.OK, ClaimVerdict.INCONCLUSIVE: ExitCode.REVIEW}
        return codes.get(self.job.verdict, ExitCode.NO_GO)


class SealedReproduction(Model):
    """A reproduction as its file holds it, with its seal."""

    sha256: Sha256
    reproduction: Reproduction
