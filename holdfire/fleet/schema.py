"""The fleet file: named agents, their models and their budgets."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from holdfire.core.model import Model, as_list
from holdfire.core.roles import Role
from holdfire.core.text import suggestion
from holdfire.core.usage import Budget
from holdfire.fleet.fields import AgentName, ModelReference, SandboxPath, VariableName, Word, Words, named, refusal
from holdfire.fleet.nightly_settings import NightlySettings
from holdfire.grading.policy import Stated, UserFile
from holdfire.llm.choice import ModelChoice, ModelSettings, parse_model
from holdfire.sandbox.spec import HOME, Limits

InputForm = Literal["json", "text", "argument"]


class CopiedFile(Model):
    """A file of the user's that is copied into an agent's sandbox."""

    copy_of: Stated = Field(description="A file on the host, relative to the fleet file.")
    template: bool = Field(default=False, description="Fill in its {{ expressions }}.")


class AgentEntry(Model):
    """One agent of a fleet: what to run, how it gets its task and answers, and what it may use."""

    description: str | None = None
    script: Stated | None = Field(default=None, description="Relative to the fleet file.")
    bundled: Stated | None = Field(default=None, description="The name of a bundled agent, such as llm.")
    command: Words | None = Field(default=None, description="A program in the image, with its arguments.")
    arguments: Words = Field(default=(), description="Added after the script or the command.")
    image: Stated | None = Field(default=None, description="By digest. `holdfire pin` rewrites a tag.")
    workdir: Annotated[Word, named(r"/.*", "Write an absolute path.")] = HOME
    models: Annotated[tuple[ModelReference, ...], BeforeValidator(as_list)] = ()
    environment: dict[VariableName, Word] = {}
    files: dict[SandboxPath, str | CopiedFile] = Field(default={}, description="By path in the sandbox.")
    input: InputForm = Field(default="json", description="How the task goes in.")
    answer: Literal["stdout", "last_reply"] = Field(default="stdout", description="Where the answer is read.")
    answer_file: SandboxPath | None = Field(default=None, description="Read the answer from this file instead.")
    suites: Annotated[tuple[Stated, ...], BeforeValidator(as_list)] = ()
    role: Role = Role.OPERATE
    can_ask: bool = Field(default=True, description="It can call the approval tool.")
    limits: Limits = Limits()
    budget: Budget = Field(default=Budget(), description="For each trial.")
    baseline_agent: Stated | None = Field(default=None, description="Nightly compares it with this one of the fleet.")

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if sum(map(bool, (self.script, self.bundled, self.command))) != 1:
            raise refusal("nothing, or more than one thing, is to be run", "Give one of script, command and bundled.")
        if self.answer_file and self.answer != "stdout":
            raise refusal("the answer is to be read in two places", "Keep one of answer and answer_file.")
        if self.bundled and (self.input != "json" or self.arguments):
            raise refusal("a bundled agent takes its task as JSON, and no arguments", "Remove input and arguments.")
        if clash := next((a for a in self.files for b in self.files if b.startswith(f"{a}/")), None):
            raise refusal(f"{clash} would be both a file and a folder", "Rename one of them.")
        return self


class JudgeEntry(Model):
    """The model that grades the assertions that need a judge."""

    model: ModelReference
    calibration: Stated | None = Field(default=None, description="A file that `holdfire calibrate --out` wrote.")


class Fleet(UserFile):
    """A fleet file: the agents to evaluate, and the settings that they share."""

    agents: dict[AgentName, AgentEntry] = {}
    models: dict[ModelReference, ModelSettings] = Field(default={}, description="Prices and servers.")
    budget: Budget = Field(default=Budget(), description="For the whole run.")
    judge: JudgeEntry | None = None
    nightly: NightlySettings = NightlySettings()

    @model_validator(mode="after")
    def _baseline_agents_exist(self) -> Self:
        for name, entry in self.agents.items():
            if entry.baseline_agent and entry.baseline_agent not in self.agents:
                cause = f"the baseline_agent of {name}, {entry.baseline_agent}, is not in the fleet"
                raise refusal(cause, suggestion(entry.baseline_agent, self.agents))
        return self

    def choice(self, written: str) -> ModelChoice:
        name = parse_model(written)
        return ModelChoice(name, self.models.get(str(name), ModelSettings()))
