"""The table of commands. Each is built only when it is called, which keeps a short one and `--help` quick."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from inspect import cleandoc
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup

from holdfire.cli import (
    audit,
    calibrate,
    check,
    claims,
    compare,
    export,
    gate,
    grade,
    init,
    listing,
    live,
    machine,
    nightly,
    overrule,
    pin,
    play,
    regrade,
    report,
    run,
    schemas,
    show,
    skills,
    view,
)

_RUN_OPTIONS = "holdfire.runs.request:RunRequest"
_NIGHT_OPTIONS = "holdfire.nightly.request:NightRequest"


@dataclass(frozen=True)
class Command:
    """A function or a group of them, and the options that become more flags of it: all, or `only` some."""

    source: Callable[..., Any] | typer.Typer
    options: str | None = None
    only: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        text = self.source.info.help if isinstance(self.source, typer.Typer) else self.source.__doc__
        return cleandoc(text or "").partition("\n")[0].partition(". ")[0].removesuffix(".")

    def build(self, name: str) -> Any:
        holder = typer.Typer(add_completion=False, rich_markup_mode=None)
        if isinstance(self.source, typer.Typer):
            holder.add_typer(self.source, name=name)
        elif self.options:
            from holdfire.cli.flags import with_flags

            holder.command(name)(with_flags(self.source, resolve_name(self.options), self.only))
        else:
            holder.command(name)(self.source)
        return typer.main.get_group(holder).commands[name]


GROUPS = {
    "Everyday": {
        "init": Command(init.init),
        "run": Command(run.run, _RUN_OPTIONS),
        "show": Command(show.show),
        "view": Command(view.view),
        "list": Command(listing.list_things),
        "rerun": Command(run.rerun, _RUN_OPTIONS, ("keep", "jobs", "dask")),
        "resume": Command(run.resume, _RUN_OPTIONS, ("jobs", "dask")),
        "doctor": Command(machine.doctor),
    },
    "Results": {
        "gate": Command(gate.gate),
        "compare": Command(compare.compare),
        "report": Command(report.report),
        "regrade": Command(regrade.regrade),
        "overrule": Command(overrule.overrule),
        "verify": Command(export.verify),
        "export": Command(export.export),
    },
    "Scenarios and agents": {
        "validate": Command(check.validate),
        "check": Command(check.check, _RUN_OPTIONS, ("scenarios", "jobs", "substitutes", "told")),
        "play": Command(play.app),
        "audit": Command(audit.audit),
        "calibrate": Command(calibrate.calibrate),
        "pin": Command(pin.pin),
        "image": Command(pin.image),
        "schemas": Command(schemas.schemas),
        "skills": Command(skills.app),
    },
    "Every night": {
        "up": Command(machine.up),
        "nightly": Command(nightly.nightly, _NIGHT_OPTIONS),
        "promote": Command(nightly.promote),
        "history": Command(nightly.history),
        "clean": Command(machine.clean),
        "down": Command(machine.down),
    },
    "Evidence from elsewhere": {
        "grade": Command(grade.grade),
        "import": Command(grade.import_log),
        "trace": Command(grade.trace),
    },
    "Claims in papers": {"reproduce": Command(claims.reproduce), "review": Command(claims.app)},
    "A cluster of your own": {"push-images": Command(live.push_images), "live-role": Command(live.live_role)},
}
_COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}


class _Built(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return _COMMANDS[name].build(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class Commands(TyperGroup):
    """The table, as Typer needs it."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{**settings, "commands": _Built()})

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _COMMANDS))
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), command.summary) for name, command in group.items()])
