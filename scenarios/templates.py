"""`{{ expressions }}` in a scenario's text."""

from collections.abc import Mapping, Set
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

Location = tuple[str | int, ...]

# Expressions only. Jinja's blocks and comments would collide with shell, as in ${#name}.
_ENVIRONMENT = SandboxedEnvironment(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    block_start_string="\0%",
    comment_start_string="\0#",
)


class TemplateError(Exception):
    """An expression could not be filled in. `location` is the path of keys to its string."""

    def __init__(self, location: Location, cause: str) -> None:
        super().__init__(cause)
        self.location = location


def render(value: Any, names: Mapping[str, Any], location: Location = ()) -> Any:
    """Fills in every string of plain data. Rendering after parsing means that a value can never become YAML."""
    if isinstance(value, dict):
        return {render(k, names, (*location, k)): render(v, names, (*location, k)) for k, v in value.items()}
    if isinstance(value, list):
        return [render(item, names, (*location, index)) for index, item in enumerate(value)]
    if not isinstance(value, str) or "{{" not in value:
        return value
    try:
        return _compiled(value).render(names)
    except Exception as error:  # An expression can raise anything.
        raise TemplateError(location, str(error)) from error


def escaped(value: Any) -> Any:
    """Data that `render` turns back into `value`."""
    if isinstance(value, dict):
        return {escaped(key): escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return value.replace("{{", "{{ '{{' }}") if isinstance(value, str) else value


def uses_only(names: Set[str], text: str) -> bool:
    """Whether the text is a template that needs no other name."""
    try:
        return meta.find_undeclared_variables(_ENVIRONMENT.parse(text)) <= names
    except (TemplateSyntaxError, RecursionError):
        return False


@lru_cache(maxsize=2048)
def _compiled(source: str) -> Template:
    return _ENVIRONMENT.from_string(source)
