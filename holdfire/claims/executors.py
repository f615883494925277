"""Choosing where plans run. boto3 is imported only when AgentCore is chosen."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from holdfire.core.errors import InvalidInputError
from holdfire.core.owner import make_scratch
from holdfire.core.settings import Settings
from holdfire.core.text import listed
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect, require_digest
from holdfire.engine.images import Report, ensure_image
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.evidence.claim_plan import Allowance
from holdfire.provenance.labels import Label
from holdfire.sandbox.docker_experiments import DockerExperiments
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.experiment import ExperimentExecutor
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox
from holdfire.scenarios.schema import Scenario


def remote_executor(name: ExecutorName, scenarios: Sequence[Scenario] = ()) -> ExperimentExecutor | None:
    """None for Docker."""
    if name == "docker":
        return None
    from holdfire.sandbox.agentcore import AgentCoreExperiments

    executor = AgentCoreExperiments()
    if others := [scenario.id for scenario in scenarios if not scenario.claim and not scenario.skip]:
        raise InvalidInputError(
            f"Claims would be {executor.label} and the other scenarios ({listed(others, 3)}) {Label.DOCKER_LOCAL}, "
            "and labels are never pooled.",
            "With --executor agentcore, run only claim contracts: holdfire run claims --executor agentcore",
        )
    return executor


@contextmanager
def open_executor(name: ExecutorName, allow: Allowance, owner: str, report: Report) -> Iterator[ExperimentExecutor]:
    """For one claim outside a run. It runs no plan, and makes no call to AWS."""
    if remote := remote_executor(name):
        yield remote
        return
    engine, cache = connect(), Settings().cache
    if allow.image:
        require_digest(engine, allow.image, write_as="--image {}")
    default_image = ensure_image(engine, SANDBOX_IMAGE, cache, report)
    toolbox, scratch = ensure_toolbox(engine, default_image, cache), make_scratch()
    try:
        docker = DockerExperiments(DockerExecutor(engine, toolbox, scratch, owner), allow.image or default_image)
        if allow.image:
            docker.require_packages(allow.packages, Stop())
        yield docker
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
