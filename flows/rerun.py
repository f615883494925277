"""Running a stored run's trials again, and finishing an interrupted one."""

from typing import Any

from prefect import flow

from holdfire.flows.execution import Outcome, open_and_execute
from holdfire.flows.parameters import taking
from holdfire.runs.request import RunRequest
from holdfire.runs.rerunning import open_run, resolve_rerun
from holdfire.runs.resuming import resolve_resume


@flow(name="rerun", persist_result=False)
@taking(RunRequest, "jobs", "dask")
def rerun(
    run: str = "latest",
    scenarios: tuple[str, ...] = (),
    failed: bool = False,
    agents: tuple[str, ...] = (),
    **given: Any,
) -> Outcome:
    """Repeat trials of a run with its seed, images and scenarios, as a new run that is linked to it.

    Args:
        run: A run id, a unique prefix, latest, a flow run's id or name, or the place of an export.
        scenarios: Only the scenarios with these ids.
        failed: Only the trials that failed or ended in an error.
        agents: Try these agents, as they are now, on the same work.
    """
    return open_and_execute(lambda: resolve_rerun(open_run(run), scenarios, failed, agents, **given))


@flow(name="resume", persist_result=False)
@taking(RunRequest, "jobs", "dask")
def resume(run: str = "latest", **given: Any) -> Outcome:
    """Finish an interrupted run. No finished trial is repeated or changed.

    Args:
        run: A run id, a unique prefix, latest, or a flow run's id or name.
    """
    return open_and_execute(lambda: resolve_resume(open_run(run), **given))
