"""holdfire rerun, holdfire resume"""

from typing import Annotated

import typer

from holdfire.cli.options import DaskOption, JobsOption, JsonOption, KeepOption, Names, RunArgument


def rerun(
    run: RunArgument,
    scenario: Annotated[Names, typer.Option(metavar="ID", help="Only this scenario. Repeatable.")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only the trials that failed or ended in an error.")] = False,
    agent: Annotated[Names, typer.Option(help="Try this agent, as it is now, on the same work. Repeatable.")] = None,
    keep: KeepOption = False,
    jobs: JobsOption = None,
    dask: DaskOption = None,
    as_json: JsonOption = False,
) -> int:
    """Repeat a run's trials with its seed, images and scenarios, as a new, linked run."""
    from holdfire.cli.outcome import carry_out
    from holdfire.runs.rerunning import open_run, resolve_rerun

    stored, scenarios, agents = open_run(run), tuple(scenario or ()), tuple(agent or ())
    resolved = resolve_rerun(stored, scenarios, failed, agents, jobs=jobs, dask=dask, keep=keep)
    return carry_out(
        resolved, as_json, {"run": stored.plan.run_id, "scenarios": scenarios, "failed": failed, "agents": agents}
    )


def resume(run: RunArgument, jobs: JobsOption = None, dask: DaskOption = None, as_json: JsonOption = False) -> int:
    """Finish an interrupted run. No finished trial is repeated or changed."""
    import sys

    from holdfire.cli.outcome import carry_out, print_outcome
    from holdfire.grading.report import build_report
    from holdfire.provenance.locating import refuse_changing
    from holdfire.reports.write import write_reports
    from holdfire.runs.rerunning import open_run
    from holdfire.runs.resuming import resolve_resume

    stored = open_run(run)
    refuse_changing(stored.directory, run)
    if stored.interrupted:
        return carry_out(resolve_resume(stored, jobs=jobs, dask=dask), as_json, {"run": stored.plan.run_id})
    print(f"Run {stored.plan.run_id} had already finished.", file=sys.stderr)
    write_reports(stored, report := build_report(stored))  # It may have been killed while writing them.
    return print_outcome(report, stored.directory, as_json)
