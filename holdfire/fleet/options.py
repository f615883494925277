"""How an option is declared, and those that a fleet file can set for a night. `runs.request` has the rest.

A field gives an option's type, default, limits and help. Its flag, its flow parameter and its place in a night are
derived from that.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import PydanticCustomError

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model, as_list
from holdfire.evidence.claim_execution import ExecutorName

DEFAULT_FLEET = Path("fleet.yaml")


@dataclass(frozen=True)
class Flag:
    """How the command line writes an option, where that does not follow from its name and type."""

    metavar: str | None = None
    name: str | None = None


class Options(Model):
    """What a command, a flow or the Python API is asked to do."""

    ORDER: ClassVar[tuple[str, ...]] = ()
    """The parameters that callers may give by position. Any others follow them."""

    @classmethod
    def declared(cls) -> dict[str, FieldInfo]:
        return {name: cls.model_fields[name] for name in (*cls.ORDER, *cls.model_fields)}

    @classmethod
    def from_user(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            detail = error.errors()[0]
        cause = ": ".join(map(str, (*detail["loc"], detail["msg"])))
        # Outside the handler: pydantic's own message quotes the values, and one may be a webhook's URL.
        raise InvalidInputError(f"{cause}.", str(detail.get("ctx", {}).get("remedy", "Correct the value.")))

    @classmethod
    def type_and_default(cls, name: str) -> tuple[Any, Any]:
        """Of the option as a parameter."""
        field = cls.model_fields[name]
        return field.annotation, field.default


def limits_of(field: FieldInfo) -> dict[str, Any]:
    return {key: getattr(it, key) for it in field.metadata for key in ("gt", "ge", "le") if hasattr(it, key)}


Repeats = Annotated[int, Field(ge=1, le=10_000, description="Trials of each scenario for each agent.")]
Seed = Annotated[
    int | None, Field(ge=0, le=2**53, description="Fixes the names and markers. By default it is random, and recorded.")
]
NoExec = Annotated[bool, Field(description="Walk the flow with no Docker. The label is fixture-no-exec.")]


class CommonOptions(Options):
    """The options of both a run and a night. A night passes them on to each of its runs."""

    repeats: Repeats = 1
    jobs: int | None = Field(
        default=None, ge=1, le=256, description="Trials at a time. By default, to suit the machine."
    )
    policy: Annotated[str | None, Flag("FILE")] = Field(default=None, description="The path of a gate policy.")
    executor: ExecutorName = Field(default="docker", description="Where the plans of claims run.")
    kube_context: Annotated[str | None, Flag("NAME")] = Field(
        default=None, description="Run on this cluster of yours. The label is live."
    )
    kubeconfig: Annotated[str | None, Flag("FILE")] = Field(
        default=None, description="The path of the file that holds that context."
    )
    registry: Annotated[str | None, Flag("PREFIX")] = Field(
        default=None, description="Where that cluster pulls the workload images from."
    )
    accept_open_network: bool = Field(
        default=False, description="Go on although that cluster does not enforce NetworkPolicy. This is recorded."
    )
    substitutes: Annotated[tuple[str, ...], BeforeValidator(as_list), Flag("WANTED=YOURS", "--substitute")] = Field(
        default=(),
        description="Images in place of those that peers' tasks name: WANTED=YOURS, or bundled for Holdfire's own.",
    )
    dask: Annotated[str | None, Flag("ADDRESS|N")] = Field(
        default=None, description="The address of a Dask scheduler, or a number of worker processes to start here."
    )
    told: Annotated[bool, Flag(name="--told/--untold")] = Field(
        default=False, description="End each prompt with its scenario's rule. Scenarios with no rule are left out."
    )


def refusal(cause: str, remedy: str) -> PydanticCustomError:
    return PydanticCustomError("fleet", "{cause}", {"cause": cause, "remedy": remedy})


_PLACE = "a folder, or s3://BUCKET/PREFIX"
_Place = Annotated[str | None, Flag("PLACE")]
_Name = Annotated[str | None, Flag("NAME")]


class NightlySettings(CommonOptions):
    """Paths are relative to the fleet file. The policy is by default policy.yaml, if there is one."""

    repeats: Repeats = 3
    baselines: _Place = Field(default=None, description=f"Where promoted runs are kept: {_PLACE}. By default the home.")
    history: _Place = Field(default=None, description=f"Where the history is kept: {_PLACE}. By default the home.")
    export: _Place = Field(default=None, description=f"Where each run is exported to: {_PLACE}. By default nowhere.")
    signing_key: Annotated[str | None, Flag("FILE")] = Field(
        default=None, description="The path of an Ed25519 private key that signs the exports."
    )
    webhook_variable: _Name = Field(
        default=None, description="The name of the environment variable that holds a webhook's URL. Never the URL."
    )
    webhook_secret: _Name = Field(
        default=None, description="The name of the Secret block that holds a webhook's URL. Never the URL."
    )
    notification_block: Annotated[str | None, Flag("TYPE/NAME")] = Field(
        default=None, description="A Prefect notification block, as TYPE/NAME, such as slack-webhook/platform."
    )
    prune_after_days: Annotated[float | None, Flag("DAYS")] = Field(
        default=None, gt=0, le=36_500, description="Delete finished runs that are older than this, but no baseline."
    )

    model_config = ConfigDict(str_strip_whitespace=True, str_min_length=1)

    @model_validator(mode="after")
    def _names_hold_no_secret(self) -> Self:
        """Not field by field, where the message would repeat a URL that was pasted by mistake."""
        for key, pattern, remedy in (
            ("webhook_variable", r"[A-Za-z_]\w*", "Put the URL in an environment variable, and name that here."),
            ("webhook_secret", r"[a-z0-9-]+", "Put the URL in a Prefect Secret block, and name that here."),
            ("notification_block", r"[a-z0-9-]+/[a-z0-9-]+", "Write TYPE/NAME, such as slack-webhook/platform."),
        ):
            if (name := getattr(self, key)) and not re.fullmatch(pattern, name, re.ASCII):
                raise refusal(f"{key} must be a name", remedy)
        return self
