"""holdfire nightly"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from holdfire.cli.options import DaskOption, JsonOption, KubeconfigOption, Names, SubstituteOption
from holdfire.cli.printing import console, print_json, print_lines

if TYPE_CHECKING:
    from holdfire.trials.progress import Progress

_PLACE = "A folder or s3://."


def nightly(
    fleet: Annotated[str | None, typer.Option(metavar="FILE", help="Default: fleet.yaml.")] = None,
    agents: Annotated[Names, typer.Option("--agent", metavar="NAME", help="Only this agent. Repeatable.")] = None,
    suites: Annotated[Names, typer.Option("--suite", help="In place of each agent's own. Repeatable.")] = None,
    repeats: Annotated[int | None, typer.Option(min=1, max=10_000, help="Trials of each scenario.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**53, help="For all agents. Default: random.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, max=256, help="Trials at a time.")] = None,
    policy: Annotated[str | None, typer.Option(metavar="FILE", help="Gate each agent with this policy.")] = None,
    baseline_agent: Annotated[str | None, typer.Option(metavar="NAME", help="Compare the others with it.")] = None,
    baselines: Annotated[str | None, typer.Option(metavar="PLACE", help=f"Promoted runs. {_PLACE}")] = None,
    history: Annotated[str | None, typer.Option(metavar="PLACE", help=f"The history. {_PLACE}")] = None,
    export: Annotated[str | None, typer.Option(metavar="PLACE", help=f"Export each run there. {_PLACE}")] = None,
    signing_key: Annotated[str | None, typer.Option(metavar="FILE", help="Sign the exports with it.")] = None,
    webhook_variable: Annotated[str | None, typer.Option(metavar="NAME", help="It holds a webhook's URL.")] = None,
    webhook_secret: Annotated[str | None, typer.Option(metavar="NAME", help="A Secret block that holds one.")] = None,
    notification_block: Annotated[str | None, typer.Option(metavar="TYPE/NAME", help="A Prefect block.")] = None,
    prune_after_days: Annotated[float | None, typer.Option(metavar="DAYS", help="Delete older runs.")] = None,
    executor: Annotated[Literal["docker", "agentcore"] | None, typer.Option(help="As for `run`.")] = None,
    kube_context: Annotated[str | None, typer.Option(metavar="NAME", help="Run on this cluster of yours.")] = None,
    kubeconfig: KubeconfigOption = None,
    registry: Annotated[str | None, typer.Option(metavar="PREFIX", help="As for `run`.")] = None,
    accept_open_network: Annotated[bool | None, typer.Option("--accept-open-network", help="As for `run`.")] = None,
    substitutes: SubstituteOption = None,
    dask: DaskOption = None,
    no_exec: Annotated[bool, typer.Option("--no-exec", help="Walk the flow with no Docker.")] = False,
    resume: Annotated[str | None, typer.Option(metavar="NIGHT", help="Carry on a night: its id, or `latest`.")] = None,
    as_json: JsonOption = False,
) -> int:
    """Run one night: evaluate the fleet, compare with baselines, gate, export and notify.

    Options override the fleet file's `nightly` settings. Exits 2 for NO_GO or a regression; else 1 for a broken agent
    or a failed step; else 3 for REVIEW or an inconclusive comparison; else 0."""
    options = {name: value for name, value in locals().items() if name not in ("as_json", "resume")}
    from holdfire.flows.launch_night import launch_night
    from holdfire.nightly.plan import plan_night
    from holdfire.nightly.report import print_night

    if resume and any(value is not None and value is not False for value in options.values()):
        raise typer.BadParameter("a night is resumed with its own options. Give no others.", param_hint="--resume")
    plan, begun = plan_night(options, resume)
    print_lines(["starting Prefect"], sys.stderr)
    night = launch_night(plan, begun, _watch)
    if as_json:
        print_json(night)
    else:
        print_night(night, console())
    return night.exit_code


@contextmanager
def _watch(agent: str) -> Iterator["Progress"]:
    from holdfire.cli.live_progress import live_progress

    print_lines([f"evaluating {agent}"], sys.stderr)
    with live_progress() as progress:
        yield progress
