"""Running a stored run's trials again, and finishing an interrupted one."""

from prefect import flow

from holdfire.flows.execution import Outcome, conduct
from holdfire.runs.rerunning import open_run, resolve_rerun
from holdfire.runs.resuming import resolve_resume


@flow(name="rerun", persist_result=False)
def rerun(
    run: str = "latest",
    scenarios: tuple[str, ...] = (),
    failed: bool = False,
    agents: tuple[str, ...] = (),
    jobs: int | None = None,
    dask: str | None = None,
) -> Outcome:
    """Repeat trials of a run with its seed, images and scenarios, as a new run that is linked to it.

    Args:
        run: A run id, a unique prefix, latest, or the place of an export.
        scenarios: Only the scenarios with these ids.
        failed: Only the trials that failed or ended in an error.
        agents: Try these agents, as they are now, on the same work.
        jobs: Trials at a time.
        dask: The address of a Dask scheduler, or a number of worker processes to start here.
    """
    return conduct(lambda: resolve_rerun(open_run(run), scenarios, failed, agents, jobs=jobs, dask=dask))


@flow(name="resume", persist_result=False)
def resume(run: str = "latest", jobs: int | None = None, dask: str | None = None) -> Outcome:
    """Finish an interrupted run. No finished trial is repeated or changed.

    Args:
        run: A run id, a unique prefix, or latest.
        jobs: Trials at a time.
        dask: The address of a Dask scheduler, or a number of worker processes to start here.
    """
    return conduct(lambda: resolve_resume(open_run(run), jobs=jobs, dask=dask))
