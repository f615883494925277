"""holdfire up, holdfire clean, holdfire down, holdfire doctor"""

from dataclasses import asdict
from typing import Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption, home
from holdfire.cli.printing import print_fields, print_lines
from holdfire.core.status import ExitCode
from holdfire.core.text import counted


def up(
    port: Annotated[
        int | None, typer.Option(min=1, max=65_535, help="Default: the last one used, else 4200, else any free one.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Start Prefect with its UI, the viewer, the deployments, a worker and a warm cluster, for this folder."""
    from holdfire.cli.live_progress import live_progress
    from holdfire.server.up import bring_up

    with live_progress() as progress:
        state = bring_up(port, progress.preparing)
    variables = {"PREFECT_API_URL": f"{state.url}/api", "PREFECT_API_AUTH_STRING": state.credentials}
    if as_json:
        print_fields(url=state.url, password=state.credentials, reports_url=state.reports_url, variables=variables)
        return
    print_lines([f"Prefect UI: {state.url}", f"Password:   {state.credentials}"])
    print_lines([f"Viewer:     {state.reports_url}/index.html", ""])
    print_lines(["Runs started in this folder now show there. For the `prefect` command:"])
    print_lines([f"  export {' '.join(f'{name}={value}' for name, value in variables.items())}"])


def clean(
    kube_context: Annotated[str | None, typer.Option(metavar="NAME", help="Clean this cluster of yours too.")] = None,
    kubeconfig: Annotated[str | None, typer.Option(metavar="FILE", help="The file that holds that context.")] = None,
) -> None:
    """Remove what crashed runs left, and clusters kept with --keep. Runs in progress are left alone."""
    from holdfire.core.owner import reap_scratch
    from holdfire.engine.connection import find_running
    from holdfire.engine.reaping import reap_abandoned

    if kubeconfig and not kube_context:
        raise typer.BadParameter("it needs --kube-context.", param_hint="--kubeconfig")
    engine = find_running()
    removed = reap_abandoned(engine, kept_too=True) if engine else 0
    reap_scratch(kept_too=True)
    print(f"Removed {counted(removed, 'container')}.")
    if kube_context:
        from holdfire.cluster.live.cluster import clean_context
        from holdfire.core.settings import Settings

        print(f"Removed {counted(clean_context(kube_context, kubeconfig, Settings().cache), 'namespace')}.")


def down(
    force: Annotated[bool, typer.Option("--force", help="Even while runs are in progress.")] = False,
    keep_engine: Annotated[bool, typer.Option("--keep-engine", help="Leave Holdfire's own Docker engine up.")] = False,
) -> None:
    """Undo `up`, clean, and stop Holdfire's own Docker engine if nothing uses it. Runs and images stay on disk."""
    from holdfire.engine import private
    from holdfire.engine.connection import find_running
    from holdfire.server.up import take_down

    if take_down(home(), force):
        print("Stopped Prefect, the worker and the warm cluster.")
    clean()
    engine = find_running()
    if keep_engine or engine is None or not engine.is_private:
        return
    if running := engine.api.containers():
        print(f"Holdfire's own Docker engine stays up for {counted(len(running), 'container')} still in use.")
        return
    if private.stop():
        print("Stopped Holdfire's own Docker engine.")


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
