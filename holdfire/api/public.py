"""The Python API, which `holdfire` exports. Only `evaluate` needs Prefect or Docker."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from holdfire.api.options import Names, PathLike, RunOptions, request_of
from holdfire.core.settings import Settings
from holdfire.core.status import Gate
from holdfire.grading import compare as comparing
from holdfire.grading.policy import Policy, load_policy
from holdfire.grading.report import Report, build_report
from holdfire.grading.rows import TrialRow
from holdfire.provenance import store
from holdfire.provenance.labels import Label
from holdfire.provenance.locating import opened_run
from holdfire.provenance.record import TrialRecord
from holdfire.recorded.grading import grade_files
from holdfire.reports.folder import make_room
from holdfire.reports.write import write_reports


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
) -> comparing.Comparison:
    """Compare two runs, scenario by scenario. Runs with different labels are refused."""
    before, after = (run if isinstance(run, Result) else load_run(run) for run in (base, candidate))
    return comparing.compare(before.report, after.report, base_agent, candidate_agent)


def _policy(path: PathLike | None) -> Policy | None:
    return None if path is None else load_policy(Path(path))
