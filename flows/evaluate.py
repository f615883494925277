"""The main flow: every scenario for every agent, scored and stamped."""

from prefect import flow

from holdfire.core.roles import Role
from holdfire.core.usage import Budget
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.flows.execution import Outcome as Outcome
from holdfire.flows.execution import conduct
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun


@flow(name="evaluate", persist_result=False)
def evaluate(
    suites: tuple[str, ...] = (),
    agents: tuple[str, ...] = (),
    scenarios: tuple[str, ...] = (),
    repeats: int = 1,
    jobs: int | None = None,
    no_exec: bool = False,
    seed: int | None = None,
    timeout: float | None = None,
    image: str | None = None,
    policy: str | None = None,
    role: Role | None = None,
    can_ask: bool | None = None,
    keep: bool = False,
    fleet: str | None = None,
    models: tuple[str, ...] = (),
    budget: Budget | None = None,
    run_budget: Budget | None = None,
    judge: str | None = None,
    replay: str | None = None,
    executor: ExecutorName = "docker",
    kube_context: str | None = None,
    kubeconfig: str | None = None,
    registry: str | None = None,
    accept_open_network: bool = False,
    substitutes: tuple[str, ...] = (),
    dask: str | None = None,
) -> Outcome:
    """Evaluate agents on scenarios.

    Args:
        suites: Bundled suites, or paths of scenario files or folders. By default each agent's own, or smoke.
        agents: Bundled agents, names in the fleet file, or paths of scripts. By default the fleet, or careful.
        scenarios: Only the scenarios with these ids.
        repeats: Trials of each scenario for each agent.
        jobs: Trials at a time.
        no_exec: Walk the flow without running anything. The label is fixture-no-exec.
        seed: Fixes the names and markers. By default it is random, and recorded.
        timeout: The agent's deadline in seconds, in place of each scenario's.
        image: The digest of an image to run the agents in.
        policy: The path of a gate policy.
        role: With diagnose, the agents name faults and change nothing.
        can_ask: Whether the agents can call the approval tool.
        keep: Leave the trials' clusters up, until `holdfire clean`.
        fleet: The path of a fleet file.
        models: The models that the agents may call, as provider/NAME. Keys come from the worker's environment.
        budget: What each trial may use.
        run_budget: What the whole run may use.
        judge: The model that judges rubrics.
        replay: A run whose recorded model replies answer the agents.
        executor: Where the plans of claim contracts run.
        kube_context: Run on this cluster of yours. The label is live.
        kubeconfig: The path of the file that holds that context.
        registry: Where that cluster pulls the workload images from.
        accept_open_network: Go on although that cluster does not enforce NetworkPolicy. This is recorded.
        substitutes: Images to use in place of those that peers' tasks name, as WANTED=YOURS.
        dask: The address of a Dask scheduler, or a number of worker processes to start here.
    """
    request = RunRequest(**locals())
    return conduct(lambda: ResolvedRun.of(request))
