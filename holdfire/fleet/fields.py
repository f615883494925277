"""The kinds of value in a fleet file, and how a wrong one is refused."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator
from pydantic_core import PydanticCustomError

from holdfire.core.errors import InvalidInputError
from holdfire.grading.policy import Stated
from holdfire.llm.choice import parse_model
from holdfire.sandbox.isolation import TOOLBOX
from holdfire.sandbox.spec import HOME, TRIAL_FOLDER

_RESERVED = (TOOLBOX, TRIAL_FOLDER, "/etc/hosts", "/proc", "/sys", "/dev", f"{HOME}/.kube/config")
_EXPRESSION = re.compile(r"\{\{.*?\}\}")


def refusal(cause: str, remedy: str) -> PydanticCustomError:
    return PydanticCustomError("fleet", "{cause}", {"cause": cause, "remedy": remedy})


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
