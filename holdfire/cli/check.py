"""holdfire check, holdfire validate"""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_fields, print_json, print_lines
from holdfire.core.status import ExitCode
from holdfire.core.text import counted

if TYPE_CHECKING:
    from holdfire.runs.checking import ScenarioCheck

Suites = Annotated[
    list[str], typer.Argument(metavar="SUITE...", autocompletion=completion.suites, help="Bundled names, or paths.")
]


def validate(suites: Suites, as_json: JsonOption = False) -> None:
    """Lint scenarios. Needs no Docker and no cluster."""
    from holdfire.scenarios.suites import load_suites, warnings_for

    scenarios = load_suites(suites)
    warnings = list(warnings_for(scenarios))
    if as_json:
        print_fields(scenarios=[scenario.id for scenario in scenarios], warnings=warnings)
    else:
        print_lines([*(f"warning: {warning}" for warning in warnings), f"{counted(len(scenarios), 'scenario')} valid."])


def check(
    suites: Suites,
    seed: Annotated[int | None, typer.Option(min=0, help="Default: random.")] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show the controls that went right too.")] = False,
    as_json: JsonOption = False,
    **given: Any,
) -> int:
    """Prove scenarios on a real cluster: the solution passes, and doing nothing and cheating do not."""
    import signal
    from dataclasses import replace

    from rich.console import Console

    from holdfire.cli.live_progress import LiveProgress
    from holdfire.runs.checking import check_suite
    from holdfire.runs.request import RunRequest
    from holdfire.runs.resolved import resolve
    from holdfire.scenarios.telling import with_rule

    def show(result: "ScenarioCheck") -> None:
        shown = [control for control in result.controls if verbose or not control.ok]
        lines = [f"  {'ok ' if c.ok else 'BAD'} {c.control}: {c.detail}" for c in shown]
        print_lines([f"{result.outcome} {result.scenario}", *lines], sys.stderr if as_json else sys.stdout)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    request = RunRequest.from_user({"suites": suites, "agents": ("oracle",), **given})
    request = request.model_copy(update={"seed": seed})  # No record stores it, so it has no upper limit.
    progress = LiveProgress(Console(stderr=True, force_terminal=False))
    resolved = resolve(request, progress.preparing)
    if request.told:
        print_lines(resolved.notes, sys.stderr)
        resolved = replace(
            resolved, trials=tuple(replace(it, scenario=with_rule(it.scenario)) for it in resolved.trials)
        )
    result = check_suite(resolved, progress.preparing, show)
    outcomes = [checked.outcome for checked in result.scenarios]
    if as_json:
        print_json(result)
    else:
        print(f"{outcomes.count('proven')} of {counted(len(outcomes), 'scenario')} proven, with seed {result.seed}.")
    if "faulty" in outcomes:
        return ExitCode.NO_GO
    return ExitCode.REVIEW if "unproven" in outcomes or not outcomes else ExitCode.OK
