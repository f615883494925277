"""What a night is asked to do."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field

from holdfire.fleet.options import DEFAULT_FLEET, Flag, NightlySettings, NoExec, Seed


class NightRequest(NightlySettings):
    """The options of `holdfire nightly` and of the nightly flow. What is left blank comes from the fleet file."""

    ORDER = tuple(
        "fleet agents suites repeats seed jobs policy baseline_agent baselines history export signing_key "
        "webhook_variable webhook_secret notification_block prune_after_days no_exec executor kube_context kubeconfig "
        "registry accept_open_network substitutes dask resume".split()
    )

    fleet: Annotated[str, Flag("FILE")] = Field(default=str(DEFAULT_FLEET), description="The path of the fleet file.")
    agents: Annotated[tuple[str, ...], Flag("NAME", "--agent")] = Field(
        default=(), description="Only these agents of the fleet, and those that they are compared with."
    )
    suites: Annotated[tuple[str, ...], Flag("SUITE", "--suite")] = Field(
        default=(), description="Bundled suites or paths, in place of each agent's own."
    )
    seed: Seed = None
    baseline_agent: Annotated[str | None, Flag("NAME")] = Field(
        default=None, description="Compare all the others with this agent of the fleet, and not with promoted runs."
    )
    no_exec: NoExec = False
    resume: Annotated[str | None, Flag("NIGHT")] = Field(
        default=None, description="Carry on a night that was cut short, with its own options: its id, or `latest`."
    )

    @classmethod
    def from_user(cls, given: Mapping[str, Any]) -> Self:
        """A form sends what was left blank as None or as empty."""
        return super().from_user({key: it for key, it in given.items() if it not in (None, "", (), [])})

    @classmethod
    def type_and_default(cls, name: str) -> tuple[Any, Any]:
        kind, default = super().type_and_default(name)
        return (kind | None, None) if name in NightlySettings.model_fields and default != () else (kind, default)
