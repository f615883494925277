"""Reproducing one claim in a paper, up to the pause for review."""

from prefect import Flow, flow
from prefect.artifacts import create_markdown_artifact

from holdfire.claims.intake import Intake, ReproduceRequest
from holdfire.claims.markdown import sections
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.evidence.claim_plan import Allowance
from holdfire.flows.parameters import OpenedFlow
from holdfire.provenance.reproduction import Reproduction
from holdfire.server.flow_startup import check_in
from holdfire.tasks import claim_stages as stages


@flow(name="reproduce", persist_result=False)
def reproduce(
    source: str,
    model: str,
    claim: str | None = None,
    data: tuple[str, ...] = (),
    tolerance: float | None = None,
    executor: ExecutorName = "docker",
    allow: Allowance | None = None,
) -> Reproduction:
    """Turn one claim in a paper into a plan, and pause it for review.

    Args:
        source: The path of a PDF, Markdown or text file, or an arXiv id.
        model: As provider/NAME.
        claim: Which claim to test, in your own words.
        data: Paths of the data files, if the paper does not print its data.
        tolerance: The largest difference that passes. By default, what rounds to the printed digits.
        executor: Where the plan runs once it is approved.
        allow: More packages, an image that has them, and the time budget.
    """
    request = ReproduceRequest(**{**locals(), "allow": allow or Allowance()})
    check_in()
    return _take_in(Intake(request))


def flow_for(intake: Intake) -> Flow[[Intake], Reproduction]:
    """The reproduce flow, for a paper that a command has read and will pass to it."""
    return OpenedFlow(reproduce.name, _take_in, dict(intake.request), intake.id)


def _take_in(intake: Intake) -> Reproduction:
    for stage in (stages.extract, stages.plan, stages.critique):
        intake.task_runs += 1
        stage(intake)
    intake.task_runs += 1
    return shown(stages.seal(intake))


def shown(reproduction: Reproduction) -> Reproduction:
    """Puts the evidence, and so the plan's hash, where a reviewer in the Prefect UI can read it."""
    create_markdown_artifact("\n\n".join(sections(reproduction)), key=f"claim-{reproduction.id}")
    return reproduction
