"""The fleet file: named agents, their models and their budgets."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model, as_list
from holdfire.core.roles import Role
from holdfire.core.text import suggestion
from holdfire.core.usage import Budget
from holdfire.fleet.options import NightlySettings, refusal
from holdfire.grading.policy import Stated, UserFile
from holdfire.llm.choice import ModelChoice, ModelSettings, parse_model
from holdfire.sandbox.isolation import TOOLBOX
from holdfire.sandbox.spec import HOME, TRIAL_FOLDER, Limits

_RESERVED = (TOOLBOX, TRIAL_FOLDER, "/etc/hosts", "/proc", "/sys", "/dev", f"{HOME}/.kube/config")
_EXPRESSION = re.compile(r"\{\{.*?\}\}")
InputForm = Literal["json", "text", "argument"]


def _model_name(written: str) -> str:
    try:
        return str(parse_model(written))
    except InvalidInputError as error:
        raise refusal(error.cause, error.remedy) from error


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a program cannot be given a NUL character")
    return text


def _sandbox_path(written: str) -> str:
    path = PurePosixPath(HOME, _no_nul(written).removeprefix("~/").removeprefix("$HOME/"))
    covers = any(path.is_relative_to(it) or PurePosixPath(it).is_relative_to(path) for it in _RESERVED)
    if ".." in path.parts or covers or str(path) == "/tmp" or written.startswith("//") or written.endswith("/"):
        raise refusal("this place in the sandbox cannot be used", "Name a file, such as ~/.config/agent.yaml.")
    return str(path)


def _words(value: Any) -> Any:
    """A line is split as a shell would split it, with each `{{ expression }}` kept whole."""
    if not isinstance(value, str):
        return value
    expressions = iter(_EXPRESSION.findall(_no_nul(value)))
    try:
        words = shlex.split(_EXPRESSION.sub("\0", value))
    except ValueError as error:
        raise refusal("a quote is left open", "Close it, or write the command as a list.") from error
    if {"|", "&&", "||", ">", "<", ";"} & set(words):
        raise refusal("no shell runs this line", 'Write [sh, -c, "…"] if the image has one.')
    return [re.sub("\0", lambda _: next(expressions), word) for word in words]


def named(pattern: str, remedy: str) -> AfterValidator:
    def check(name: str) -> str:
        if not re.fullmatch(pattern, name, re.ASCII):
            raise refusal("this name cannot be used", remedy)
        return name

    return AfterValidator(check)


ModelReference = Annotated[str, AfterValidator(_model_name)]
SandboxPath = Annotated[Stated, AfterValidator(_sandbox_path)]
Word = Annotated[str, AfterValidator(_no_nul)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_words)]
AgentName = Annotated[str, named(r"\w[\w.-]{0,59}", "Use up to 60 letters, digits, dots, hyphens and underscores.")]
VariableName = Annotated[str, named(r"[A-Za-z_]\w*", "Use letters, digits and underscores.")]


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
