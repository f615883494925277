"""The stages of reproducing a claim, as Prefect tasks."""

from prefect import task

from holdfire.claims.intake import Intake
from holdfire.provenance.reproduction import Reproduction
from holdfire.tasks import UNCACHED


@task(name="extract", task_run_name="extract", **UNCACHED)
def extract(intake: Intake) -> None:
    intake.extract()


@task(name="plan", task_run_name="plan", **UNCACHED)
def plan(intake: Intake) -> None:
    intake.plan()


@task(name="critique", task_run_name="critique", **UNCACHED)
def critique(intake: Intake) -> None:
    intake.critique()


@task(name="seal", task_run_name="seal", **UNCACHED)
def seal(intake: Intake) -> Reproduction:
    return intake.seal()
