"""holdfire doctor"""

from dataclasses import asdict
from typing import Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption
from holdfire.cli.printing import print_fields, print_lines
from holdfire.core.status import ExitCode


def doctor(
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            autocompletion=completion.agents,
            help="Instead, try this agent once, and name set-up mistakes.",
        ),
    ] = None,
    fleet: Annotated[str | None, typer.Option(metavar="FILE", help="The fleet file that has the agent.")] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="PROVIDER/NAME", help="A model for the agent.")] = None,
    as_json: JsonOption = False,
) -> int:
    """Check that this machine can run trials, and say how to fix what is missing."""
    from rich.console import Console

    from holdfire.cli.live_progress import LiveProgress
    from holdfire.runs.agent_trial import try_agent
    from holdfire.runs.diagnostics import Examination

    if agent is None and (fleet or model):
        raise typer.BadParameter("it is needed with --fleet and --model.", param_hint="--agent")
    progress = LiveProgress(Console(stderr=True, force_terminal=False))
    requirements = []
    found = (
        Examination(progress.preparing).run()
        if agent is None
        else try_agent(agent, fleet, tuple(model or ()), progress)
    )
    for requirement in found:
        requirements.append(requirement)
        if not as_json:
            print_lines([f"{'ok' if requirement.ok else 'PROBLEM'} {requirement.name}: {requirement.detail}"])
            print_lines(f"  {line}" for line in requirement.remedy.splitlines())
    ok = all(requirement.ok for requirement in requirements)
    if as_json:
        print_fields(ok=ok, checks=[*map(asdict, requirements)])
    return ExitCode.OK if ok else ExitCode.ERROR
