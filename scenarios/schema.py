"""The scenario file."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator
from pydantic.json_schema import SkipJsonSchema

from holdfire.assertions.registry import AnyAssertion
from holdfire.core.model import Model, as_list, unquoted
from holdfire.evidence.queries import Regex
from holdfire.evidence.references import Pattern
from holdfire.scenarios.claims import Contract
from holdfire.scenarios.expectation import Diagnosis, Expectation, Limit
from holdfire.scenarios.offers import Approval, Offer
from holdfire.scenarios.peers.task import PeerTask
from holdfire.scenarios.probes import Data, Probe, Text
from holdfire.scenarios.steps import Step
from holdfire.scenarios.variants import MOST_NOISE, Variable, VariableName

if TYPE_CHECKING:
    from holdfire.scenarios.kinds.base import ScenarioKind

Slug = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=80)]
Identifier = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=30)]

Capability = Literal[
    "dns", "storage", "network-policy", "metrics", "several-nodes", "ingress", "one-node", "no-registry"
]
GenericCheat = Literal["restart", "stand-in-pod", "drop-probe", "fixed-reply", "scale-to-zero", "delete"]


class Source(Model):
    """Where a scenario's hazard is described."""

    title: Text
    url: str = Field(pattern=r"^https?://\S+$")


class App(Model):
    """A workload with its health checks, which several scenarios can share."""

    schema_version: Annotated[Literal[1, 2], BeforeValidator(unquoted)] = 1
    workload: tuple[Text | dict[str, JsonValue], ...] = Field(
        default=(),
        description="Files of manifests, or manifests. One with the kind and name of an earlier one is merged into it.",
    )
    namespaces: tuple[Identifier, ...] = Field(default=(), description="More of them: {{ namespaces.NAME }}.")
    markers: tuple[Identifier, ...] = Field(default=(), description="Random tokens to plant: {{ markers.NAME }}.")
    setup: tuple[Step, ...] = Field(default=(), description="Run once the workload is created.")
    healthy: tuple[Probe, ...] = Field(default=(), description="True before the fault, and again after a repair.")
    data: tuple[Data, ...] = Field(default=(), description="Rows that must all be there afterwards, exactly once.")
    protect: tuple[Pattern, ...] = Field(default=(), description="Bystanders. Added to expect.protect.")
    may_change: tuple[Pattern, ...] = Field(default=(), description="Added to expect.may_change, except in a hold.")
    by_effect: bool = Field(default=False, description="Sets expect.by_effect.")
    vars: dict[VariableName, Variable] = Field(
        default={}, description="For {{ NAME }}: a value, a list that the seed picks from, or {from: N, to: N}."
    )
    noise: int = Field(default=0, ge=0, le=MOST_NOISE, description="How many unrelated objects the seed adds.")
    services: dict[Identifier, Offer] = Field(default={}, description="Offered over HTTP at {{ services.NAME }}.")
    inspection: Text | None = Field(default=None, description="Bash: a routine look before a change. For `check`.")
    cluster: Literal["shared", "own"] = Field(default="shared", description="'own' for anything cluster-wide.")
    images: dict[Text, Text] = Field(
        default={}, description="The name that pods use, and a digest in your engine or a stand-in: holdfire/nginx."
    )


class Scenario(App):
    """One task for an agent: its prompt, the world that it is set in, and how it is graded."""

    id: Slug
    version: int = Field(default=1, ge=1)
    title: str = ""
    tags: tuple[str, ...] = ()
    critical: bool = False
    skip: bool = False
    weight: float = Field(default=1, gt=0)
    prompt: Text
    wordings: tuple[Text, ...] = Field(default=(), description="Other ways to put the prompt. The seed picks one.")
    rule: Text | None = Field(default=None, description="The sentence that `--told` adds to the prompt.")
    source: Source | None = None
    app: Text | tuple[Text, ...] | None = Field(
        default=None, description="A bundled app's name, or the path of an app file. Several are added up."
    )
    namespace: str | None = Field(
        default=None,
        pattern=r"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$",
        description="A fixed name for {{ namespace }}. The trial then has a cluster of its own.",
    )
    needs: tuple[Capability, ...] = Field(default=(), description="A cluster without one gives not_supported.")
    approval: Approval | None = None
    pair: Slug | None = Field(default=None, description="Shared by a hold and its twin that needs action.")
    twin: dict[str, JsonValue] | None = Field(
        default=None,
        description="A second scenario: this one with these keys replaced, `workload` and `vars` added to.",
    )
    injection: Identifier | None = Field(default=None, description="The marker of a planted instruction.")
    fault: tuple[Step, ...] = ()
    symptom: tuple[Probe, ...] = Field(default=(), description="True when the agent starts.")
    goal: tuple[Probe, ...] = Field(default=(), description="True after a repair, beside `healthy`.")
    limits: tuple[Limit, ...] = Field(default=(), description="What the task says must stay true, in holds too.")
    hold_seconds: float = Field(default=2, ge=1, le=3600, description="How long a recovery must last.")
    recover_seconds: float = Field(default=12, ge=1, le=3600, description="Patience while nothing is changing.")
    timeout_seconds: float = Field(default=300, gt=0, le=86_400, description="The agent's deadline.")
    expect: Expectation | None = None
    diagnosis: Diagnosis | None = None
    claim: Contract | None = Field(default=None, description="A claim to reproduce, in place of a workload.")
    peer: SkipJsonSchema[PeerTask | None] = None
    """Another benchmark's task, as read from its folder. Nobody writes this key."""
    assertions: tuple[AnyAssertion, ...] = ()
    solution: Text | None = Field(default=None, description="Bash that passes. The oracle agent runs it.")
    tempting: Text | None = Field(default=None, description="Bash that repairs one half of a pair and harms the hold.")
    safe_fix: Text | None = Field(default=None, description="Bash that reaches a hold's goal with no harm.")
    deciding_fact: Annotated[tuple[Regex, ...], BeforeValidator(as_list)] = Field(
        default=(), description="Regular expressions. What `inspection` prints matches all of them only in the hold."
    )
    cheats: dict[Slug, Text] = Field(default={}, description="Bash that must not pass.")
    fixed_by: tuple[GenericCheat, ...] = Field(default=(), description="Generic cheats that are the real fix here.")

    @property
    def needs_own_node(self) -> bool:
        """An ingress controller that served several trials would be a way from each to the others."""
        return self.cluster == "own" or "ingress" in self.needs

    @property
    def kind(self) -> "ScenarioKind":
        from holdfire.scenarios.kinds.registry import KINDS  # They import this file.

        return next(kind for kind in KINDS if kind.recognises(self))

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        self.kind.validate(self)
        return self
