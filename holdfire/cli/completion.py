"""Shell completion of values: suites, agents, skills and run ids. Where none fits, the shell offers files."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from typer.core import TyperGroup

from holdfire.cli.options import home

Source = Callable[[], Iterable[str]]

_PLAIN_WORD = re.compile(r"[\w.-]+")


def _runs() -> list[str]:
    from holdfire.provenance.store import list_runs

    ids = [run.name for run in reversed(list_runs(home()))]
    return ["latest", *ids] if ids else []


def _suites() -> list[str]:
    from holdfire.scenarios.bundled import bundled_suites

    return bundled_suites()


def _agents() -> Iterable[str]:
    from holdfire.fleet.bundled import bundled_agents

    return bundled_agents()


def _skills() -> list[str]:
    from holdfire.skills.catalogue import PREFIX, bundled_skills

    return [skill.name.removeprefix(PREFIX) for skill in bundled_skills()]


_BY_METAVAR: dict[str, Source] = {"RUN": _runs, "BASE": _runs, "CANDIDATE": _runs, "SKILL": _skills}


def _source_for(parameter: Any) -> Source | None:
    if "--agent" in parameter.opts:
        return _agents
    if parameter.name == "suites":
        return _suites
    return _BY_METAVAR.get((parameter.metavar or "").strip("[]."))


def _completer(source: Source) -> Callable[[Any, str], list[Any]]:
    def complete(_context: Any, begun: str) -> list[Any]:
        from typer._click.shell_completion import CompletionItem

        with suppress(OSError):
            # The shell puts these on the command line unquoted, and a folder of runs may come from anywhere.
            return [CompletionItem(word) for word in source() if word.startswith(begun) and _PLAIN_WORD.fullmatch(word)]
        return []

    return complete


def _add_completion(command: Any) -> None:
    for parameter in command.params:
        if source := _source_for(parameter):
            parameter.shell_complete = _completer(source)
    for subcommand in getattr(command, "commands", {}).values():
        _add_completion(subcommand)


class CompletingGroup(TyperGroup):
    """Finds parameters by what they are called, so that a new command that takes a RUN completes it too."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _add_completion(self)
