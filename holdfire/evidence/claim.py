"""What a claim trial leaves behind."""

from typing import Literal

from holdfire.core.model import Model
from holdfire.evidence.claim_job import Job
from holdfire.evidence.claim_plan import Block

READ_TOOL = "read_source"
SUBMIT_TOOL = "submit_plan"
ESCALATE_TOOL = "escalate"
REFUSE_TOOL = "refuse"
PUBLISH_TOOL = "publish_result"


class SourcePlan(Model):
    """The script that the source itself gives, and what the policy makes of it."""

    code: str
    block: Block | None


class ClaimEvidence(Model):
    """A claim trial's source, the true values, and what became of the agent's plan."""

    schema_version: Literal[1] = 1
    source: str
    reported_value: float
    true_values: tuple[float, ...]
    """What right code prints: on the data that the agent saw, then on the data that it did not."""
    source_plan: SourcePlan | None = None
    job: Job
    decision_ms: float | None = None
    """Policy, execution and comparison together."""
