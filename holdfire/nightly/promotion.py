"""Which runs may become baselines."""

from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import suggestion
from holdfire.grading.report import Report, build_report
from holdfire.grading.verify import verify
from holdfire.provenance.inspection import RESTORE, read_sealed
from holdfire.provenance.locating import locate_run
from holdfire.provenance.record import RunPlan
from holdfire.provenance.run import PLAN
from holdfire.provenance.store import Run, list_runs, load_run


def run_to_promote(reference: str, agent: str | None, home: Path) -> Path:
    """A night makes a run for each agent, so with an agent `latest` is that agent's latest."""
    if reference == "latest" and agent is not None:
        for directory in reversed(list_runs(home)):
            if any(stamp.name == agent for stamp in read_sealed(directory / PLAN, RunPlan)[0].agents):
                return directory
    return locate_run(reference, home)


def fit_for_baseline(directory: Path, agent: str | None) -> tuple[Run, Report, list[str]]:
    """The run, its report and the agents to promote. Raises if later nights could not rely on it."""
    run = load_run(directory)

    def refusal(cause: str, remedy: str) -> InvalidInputError:
        return InvalidInputError(f"Run {run.plan.run_id} cannot be a baseline: {cause}.", remedy)

    if run.interrupted:
        raise refusal("it was interrupted, or is still going", "Finish it with `holdfire resume`, or choose another.")
    if run.plan.partial:
        raise refusal("it is a rerun of only a part of another run", "Promote a run of the whole suite.")
    if damage := verify(directory).damage:
        raise refusal(str(damage[0]), RESTORE)
    report = build_report(run)
    totals = {it.name: it.totals for it in report.agents}
    if agent is not None and agent not in totals:
        raise InvalidInputError(f"Run {report.run_id} has no agent {agent!r}.", suggestion(agent, totals))
    agents = list(totals) if agent is None else [agent]
    for name in agents:
        if not totals[name].passed + totals[name].failed:
            raise refusal(f"no trial of {name} was scored", "Choose another run, or another agent with --agent.")
        if any(row.model_mode == "replayed" for row in report.trials if row.agent == name):
            raise refusal(f"the model replies of {name} were replayed", "Promote the run that recorded them.")
    return run, report, agents
