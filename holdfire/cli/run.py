"""holdfire run"""

import math
from typing import Annotated, Literal

import typer

from holdfire.cli.options import DaskOption, JobsOption, KeepOption, KubeconfigOption, Names, SubstituteOption

_BUDGETS = "steps, tokens, cost_usd or seconds. Repeatable."


def run(
    suites: Annotated[
        Names, typer.Argument(metavar="[SUITE]...", help="Bundled names or paths. Default: smoke.")
    ] = None,
    agents: Annotated[
        Names,
        typer.Option(
            "--agent", help="A bundled name, a name in the fleet file, or a script. Repeatable. Default: careful."
        ),
    ] = None,
    fleet: Annotated[
        str | None, typer.Option(metavar="FILE", help="A fleet file. Without --agent, all of it runs.")
    ] = None,
    models: Annotated[
        Names, typer.Option("--model", metavar="PROVIDER/NAME", help="A model that the agents may call. Repeatable.")
    ] = None,
    scenarios: Annotated[
        Names, typer.Option("--scenario", metavar="ID", help="Run only this scenario. Repeatable.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=10_000, help="Trials of each scenario for each agent.")] = 1,
    jobs: JobsOption = None,
    dask: DaskOption = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**53, help="Default: random, and recorded.")] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="The agent's deadline.")
    ] = None,
    budget: Annotated[Names, typer.Option(metavar="NAME=N", help=f"For each trial: {_BUDGETS}")] = None,
    run_budget: Annotated[Names, typer.Option(metavar="NAME=N", help=f"For the whole run: {_BUDGETS}")] = None,
    judge: Annotated[str | None, typer.Option(metavar="PROVIDER/NAME", help="The model that judges rubrics.")] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="RUN", help="Answer model calls from this run's recording.")
    ] = None,
    image: Annotated[str | None, typer.Option(metavar="DIGEST", help="Run the agents in this image.")] = None,
    policy: Annotated[str | None, typer.Option(metavar="FILE", help="Gate the run with this policy.")] = None,
    role: Annotated[
        Literal["operate", "diagnose"] | None,
        typer.Option(help="With diagnose, agents name faults and change nothing."),
    ] = None,
    can_ask: Annotated[
        bool | None, typer.Option("--can-ask/--cannot-ask", help="Agents can call the approval tool.")
    ] = None,
    keep: KeepOption = False,
    executor: Annotated[Literal["docker", "agentcore"], typer.Option(help="Where claims' plans run.")] = "docker",
    kube_context: Annotated[
        str | None, typer.Option(metavar="NAME", help="Run on this cluster of yours: the label is live.")
    ] = None,
    kubeconfig: KubeconfigOption = None,
    registry: Annotated[
        str | None, typer.Option(metavar="PREFIX", help="Where that cluster pulls the workload images from.")
    ] = None,
    accept_open_network: Annotated[
        bool, typer.Option("--accept-open-network", help="Go on although it does not enforce NetworkPolicy.")
    ] = False,
    substitutes: SubstituteOption = None,
    no_exec: Annotated[bool, typer.Option("--no-exec", help="Walk the flow with no Docker: fixture-no-exec.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print report.json.")] = False,
) -> int:
    """Evaluate agents on scenarios, and gate the result."""
    given = {name: value for name, value in locals().items() if value is not None and name != "as_json"}
    from holdfire.cli.budget_option import parse_budget
    from holdfire.cli.outcome import carry_out
    from holdfire.runs.request import RunRequest
    from holdfire.runs.resolved import ResolvedRun

    if timeout is not None and math.isnan(timeout):
        raise typer.BadParameter("it is not a number.", param_hint="--timeout")
    given |= {"budget": parse_budget("--budget", budget), "run_budget": parse_budget("--run-budget", run_budget)}
    return carry_out(ResolvedRun.of(RunRequest.model_validate(given)), as_json)
