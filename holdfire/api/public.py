"""The Python API, which `holdfire` exports. Only `evaluate` needs Prefect or Docker."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from holdfire.core.settings import Settings
from holdfire.core.status import Gate
from holdfire.core.text import suggestion
from holdfire.core.usage import Budget
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.grading.compare import Comparison
from holdfire.grading.gap import Gap, compare_runs
from holdfire.grading.policy import Policy, load_policy
from holdfire.grading.report import Report, build_report
from holdfire.grading.rows import TrialRow
from holdfire.provenance import store
from holdfire.provenance.labels import Label
from holdfire.provenance.locating import opened_run
from holdfire.provenance.record import TrialRecord
from holdfire.recorded.grading import grade_files
from holdfire.reports.write import make_room, write_reports
from holdfire.runs.request import RunRequest

PathLike = str | os.PathLike[str]
Names = PathLike | Iterable[PathLike]
"""One, or several."""


class RunOptions(TypedDict, total=False):
    """For editors and type checkers only. `RunRequest` says which options there are, and checks them."""

    scenarios: Names
    repeats: int
    jobs: int | None
    no_exec: bool
    seed: int | None
    timeout: float | None
    image: str | None
    policy: PathLike | None
    role: Literal["operate", "diagnose"] | None
    can_ask: bool | None
    keep: bool
    fleet: PathLike | None
    models: Names
    budget: Budget | None
    run_budget: Budget | None
    judge: str | None
    replay: PathLike | None
    executor: ExecutorName
    kube_context: str | None
    kubeconfig: PathLike | None
    registry: str | None
    accept_open_network: bool
    substitutes: Names
    dask: str | None
    told: bool


def request_of(suites: Names, agents: Names, options: RunOptions) -> RunRequest:
    known = RunRequest.model_fields
    for name in options.keys() - known.keys():
        raise TypeError(f"evaluate() has no option {name!r}. {suggestion(name, known)}")
    given = {"suites": suites, "agents": agents, **options}
    return RunRequest.from_user({k: _texts(v) if known[k].default == () else _text(v) for k, v in given.items()})


def _texts(names: Any) -> list[Any]:
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [_text(name) for name in (names if several else [names])]


def _text(value: Any) -> Any:
    """`Path("./smoke")` has lost its dot, and would be taken for the bundled suite."""
    return os.path.abspath(value) if isinstance(value, os.PathLike) else value  # noqa: PTH100


@dataclass(frozen=True, repr=False)
class Result:
    """A stored run, gated."""

    directory: Path
    report: Report
    """What report.json holds."""

    @property
    def run_id(self) -> str:
        return self.report.run_id

    @property
    def gate(self) -> Gate:
        return self.report.gate

    @property
    def provenance(self) -> Label:
        return self.report.provenance

    @property
    def trials(self) -> tuple[TrialRow, ...]:
        """Each trial's final attempt."""
        return self.report.trials

    def records(self) -> Iterator[TrialRecord]:
        """Every attempt with all its evidence, read from the run's folder."""
        return store.load_run(self.directory).iter_records()

    def __bool__(self) -> bool:
        """True only for GO_CANDIDATE. Otherwise `assert holdfire.evaluate(...)` would pass on NO_GO."""
        return self.gate is Gate.GO_CANDIDATE

    def __repr__(self) -> str:
        return f"<Result {self.run_id} [{self.provenance}] {self.gate}>"


def evaluate(suites: Names = (), agents: Names = (), **options: Unpack[RunOptions]) -> Result:
    """Evaluate agents on scenarios, as `holdfire run` does. Returns whatever the gate is.

    Inside a Prefect flow or task, the run is a subflow. Anywhere else it gets a process of its own.
    """
    from holdfire.api.process import run_request

    return load_run(run_request(request_of(suites, agents, options)))


def grade(
    suite: PathLike,
    observations: PathLike,
    *,
    policy: PathLike | None = None,
    out: PathLike | None = None,
    case: str | None = None,
) -> Result:
    """Grade evidence that was recorded elsewhere, and store the run in the home or in `out`.

    `case` is the case that every observation answers, for a log whose ids match none.
    """

    def directory_for(run_id: str) -> Path:
        return make_room(Path(out).absolute()) if out else store.run_directory(Settings().home, run_id)

    run, report = grade_files(Path(suite), Path(observations), directory_for, _policy(policy), case)
    write_reports(run, report)
    return Result(run.directory, report)


def regrade(run: Result | PathLike = "latest", suites: Names = (), *, policy: PathLike | None = None) -> Result:
    """Grade a run's sealed evidence again, with today's grader or the mended scenarios in `suites`, as a new run.

    A scenario whose prompt, workload or fault changed is refused.
    """
    from holdfire.runs import regrading

    reference = os.fspath(run.directory if isinstance(run, Result) else run)
    regraded = regrading.regrade(reference, _texts(suites), Settings().home, _policy(policy))
    return Result(regraded.run.directory, regraded.report)


def load_run(run: PathLike = "latest", *, policy: PathLike | None = None) -> Result:
    """Check a stored run's seals and gate it, with its own policy unless another is given.

    `run` is a run id, a unique prefix of one, `latest`, a path, or the place of an export.
    """
    stored = opened_run(os.fspath(run), Settings().home)
    return Result(stored.directory.absolute(), build_report(stored, _policy(policy)))


def compare(
    base: Result | PathLike,
    candidate: Result | PathLike,
    *,
    base_agent: str | None = None,
    candidate_agent: str | None = None,
) -> Comparison | Gap:
    """Compare two runs, scenario by scenario. Runs with different labels are refused.

    A told and an untold run give the `Gap` between the two forms, which is never true.
    """
    before, after = (run if isinstance(run, Result) else load_run(run) for run in (base, candidate))
    return compare_runs(before.report, after.report, base_agent, candidate_agent)


def _policy(path: PathLike | None) -> Policy | None:
    return None if path is None else load_policy(Path(path))
