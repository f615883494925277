"""What a run is asked to do."""

from pydantic import Field

from holdfire.core.model import Model
from holdfire.core.roles import Role
from holdfire.core.usage import Budget
from holdfire.evidence.claim_execution import ExecutorName


class RunRequest(Model):
    suites: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()
    repeats: int = Field(default=1, ge=1)
    jobs: int | None = Field(default=None, ge=1)
    no_exec: bool = False
    seed: int | None = None
    timeout: float | None = Field(default=None, gt=0)
    image: str | None = None
    policy: str | None = None
    role: Role | None = None
    can_ask: bool | None = None
    keep: bool = False
    fleet: str | None = None
    models: tuple[str, ...] = ()
    budget: Budget | None = None
    run_budget: Budget | None = None
    judge: str | None = None
    replay: str | None = None
    executor: ExecutorName = "docker"
    kube_context: str | None = None
    kubeconfig: str | None = None
    registry: str | None = None
    accept_open_network: bool = False
    substitutes: tuple[str, ...] = ()
    dask: str | None = None
