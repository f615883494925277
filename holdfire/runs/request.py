"""What a run is asked to do."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from holdfire.core.roles import Role
from holdfire.core.usage import Budget
from holdfire.fleet.options import CommonOptions, Flag, NoExec, Seed, limits_of


class RunRequest(CommonOptions):
    """The options of `holdfire run`, of `holdfire.evaluate` and of the evaluate flow."""

    ORDER = tuple(
        "suites agents scenarios repeats jobs no_exec seed timeout image policy role can_ask keep fleet models budget "
        "run_budget judge replay executor kube_context kubeconfig registry accept_open_network substitutes dask".split()
    )

    suites: tuple[str, ...] = Field(
        default=(), description="Bundled suites, or paths of scenarios. By default each agent's own, or smoke."
    )
    agents: Annotated[tuple[str, ...], Flag("AGENT", "--agent")] = Field(
        default=(), description="Bundled agents, names in the fleet file, or scripts. By default the fleet, or careful."
    )
    scenarios: Annotated[tuple[str, ...], Flag("ID", "--scenario")] = Field(
        default=(), description="Only the scenarios with these ids."
    )
    no_exec: NoExec = False
    seed: Seed = None
    timeout: Annotated[float | None, Flag("SECONDS")] = Field(
        default=None, ge=0.1, le=86_400, description="The agent's deadline in seconds, in place of each scenario's."
    )
    image: Annotated[str | None, Flag("DIGEST")] = Field(
        default=None, description="The digest of an image to run the agents in."
    )
    role: Role | None = Field(default=None, description="With diagnose, the agents name faults and change nothing.")
    can_ask: Annotated[bool | None, Flag(name="--can-ask/--cannot-ask")] = Field(
        default=None, description="Whether the agents can call the approval tool."
    )
    keep: bool = Field(default=False, description="Leave the trials' clusters up, until `holdfire clean`.")
    fleet: Annotated[str | None, Flag("FILE")] = Field(
        default=None, description="The path of a fleet file. If no agent is named, all of it runs."
    )
    models: Annotated[tuple[str, ...], Flag("PROVIDER/NAME", "--model")] = Field(
        default=(), description="The models that the agents may call, as provider/NAME. Their keys stay on the host."
    )
    budget: Annotated[Budget | None, Flag("NAME=N")] = Field(
        default=None, description="What each trial may use: steps, tokens, cost_usd or seconds."
    )
    run_budget: Annotated[Budget | None, Flag("NAME=N")] = Field(
        default=None, description="What the whole run may use: steps, tokens, cost_usd or seconds."
    )
    judge: Annotated[str | None, Flag("PROVIDER/NAME")] = Field(
        default=None, description="The model that judges rubrics."
    )
    replay: Annotated[str | None, Flag("RUN")] = Field(
        default=None, description="A run whose recorded model replies answer the agents."
    )

    @classmethod
    def from_store(cls, stored: Mapping[str, Any]) -> Self:
        """Limits apply on entry only: an older run may have been started beyond them."""
        limited = {
            name: stored[name] for name, field in cls.model_fields.items() if name in stored and limits_of(field)
        }
        return cls.model_validate({k: v for k, v in stored.items() if k not in limited}).model_copy(update=limited)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """With what a user asks of a rerun or a resumption, which is held to the limits."""
        return self.model_copy(update=self.from_user(changes).model_dump(include={*changes}))
