"""The runs of a home: the list of them, and where each one's evidence is, also after it was pruned."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.text import one_line
from holdfire.grading.report import Report
from holdfire.nightly.stored import known_nights
from holdfire.provenance.baselines import Baselines
from holdfire.provenance.inspection import open_plan
from holdfire.provenance.labels import Label
from holdfire.provenance.liveness import is_running
from holdfire.provenance.locating import locate_run
from holdfire.provenance.places import Folder
from holdfire.provenance.run import PLAN, RECORDS, Run
from holdfire.provenance.store import list_runs, run_directory
from holdfire.reports.changes import stored_standing
from holdfire.reports.html import OtherRun
from holdfire.viewer.following import Follower
from holdfire.viewer.stored_report import stored_report

_MOST_FOLLOWED = 6


class MissingError(HoldfireError):
    """There is no such run, trial or night."""


@dataclass(frozen=True)
class Entry:
    """A run's line in the list."""

    id: str
    result: str
    """Its gate, or REGRESSION, RUNNING or DAMAGED."""
    progress: str
    began: datetime | None = None
    label: str = ""
    suites: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    scenarios: Mapping[str, Iterable[str]] = field(default_factory=dict, repr=False)
    """The agents that each was planned for."""
    night: str | None = None
    tags: tuple[str, ...] = ()


class Catalogue:
    """`extra` are runs outside the home's store, by id."""

    def __init__(self, home: Path, extra: dict[str, Path] | None = None) -> None:
        self.home = home
        self._extra = extra or {}
        self._exports: dict[str, Path] = {}
        self._entries: dict[Path, tuple[object, Entry]] = {}
        self._follower = lru_cache(_MOST_FOLLOWED)(Follower)
        self._lock = threading.Lock()
        self._baselines = Baselines(Folder(home / "baselines"))

    def follower(self, run_id: str, as_promoted: bool = False) -> Follower:
        """A baseline stays as it was promoted, whatever becomes of its run."""
        directory = (as_promoted and self._promoted(run_id)) or self._directory(run_id)
        with self._lock:
            return self._follower(directory)

    def is_pruned(self, directory: Path) -> bool:
        return directory.parent != self.home / "runs" and directory not in self._extra.values()

    def _directory(self, run_id: str) -> Path:
        if "/" in run_id or run_id.startswith("."):
            raise MissingError("There is no such run.", "")
        for directory in filter(None, [self._extra.get(run_id), run_directory(self.home, run_id)]):
            if os.path.isfile(directory / PLAN):  # noqa: PTH113  # Path raises on an overlong name.
                return directory
        why_not = ""
        try:
            if exported := self._exported(run_id):
                return exported
        except HoldfireError as error:
            why_not = f" Its export cannot be opened: {error.cause}"
        if copy := self._promoted(run_id):
            return copy
        cause = f"Run {one_line(run_id, 100)} is not in this home: it was pruned, or made elsewhere.{why_not}"
        raise MissingError(cause, "If you have an export of it, give that to `holdfire view`.")

    def _promoted(self, run_id: str) -> Path | None:
        """Its latest copy among the baselines. That of an overruled run has a longer name."""
        folders = (self.home / "baselines/runs" / label for label in Label)
        plans = [it for folder in folders for it in folder.glob(f"*/{PLAN}")]
        own = [it for it in plans if it.parent.name.partition("-overruled-")[0] == run_id]
        return max(own, key=lambda it: it.stat().st_mtime_ns).parent if own else None

    def _exported(self, run_id: str) -> Path | None:
        if (known := self._exports.get(run_id)) and known.is_dir():
            return known
        for agent in (agent for night in known_nights(self.home) for agent in night.agents):
            if agent.run and agent.export and agent.run.run_id == run_id:
                directory = locate_run(agent.export.location, self.home)
                if open_plan(directory)[0].plan.run_id != run_id:
                    raise InvalidInputError(f"{agent.export.location} now holds another run.", "")
                self._exports[run_id] = directory
                return directory
        return None

    def baselines_of(self, run: Run) -> Iterator[OtherRun]:
        """Those that are promoted in this home today."""
        for agent in run.plan.agents:
            with suppress(HoldfireError):  # `nightly` and `promote` report a damaged one.
                found = self._baselines.current(run.plan.label, agent.name, run.plan.told)
                if found and found.run_id != run.plan.run_id:
                    yield OtherRun(f"baseline:{agent.name}", "its baseline", found.run_id, agent.name)

    def entries(self) -> Sequence[Entry]:
        """Newest first."""
        promoted: set[str] = set()
        with suppress(HoldfireError):
            promoted = self._baselines.run_ids()
        found = []
        for name, directory in ({it.name: it for it in list_runs(self.home)} | self._extra).items():
            with suppress(FileNotFoundError):  # It was pruned just now.
                entry = self._entry(name, directory)
                found.append(replace(entry, tags=("baseline", *entry.tags)) if name in promoted else entry)
        return found[::-1]

    def _entry(self, name: str, directory: Path) -> Entry:
        running = is_running(directory)
        stamp = running, [os.stat(it).st_mtime_ns for it in (directory, directory / RECORDS) if it.exists()]  # noqa: PTH116
        if (known := self._entries.get(directory)) and known[0] == stamp:
            return known[1]
        try:
            entry = self._read_entry(name, directory, running)
        except HoldfireError as error:
            entry = Entry(name, "DAMAGED", error.cause)
        self._entries[directory] = stamp, entry
        return entry

    def _read_entry(self, name: str, directory: Path, running: bool) -> Entry:
        run, damage = open_plan(directory)
        plan, report = run.plan, None if running else stored_report(directory, with_rows=False)
        if report is None:
            snapshot = (self.follower(name) if running else Follower(directory)).checked()
            report, damage = snapshot.report, snapshot.damage
        standing = stored_standing(run)
        states = {"DAMAGED": damage, "RUNNING": running, "REGRESSION": standing and standing.regressed}
        tags = {"told": plan.told, "rerun": plan.rerun_of, "graded again": plan.regrade_of}
        tags |= {
            "interrupted": run.interrupted and not running,
            "overruled": bool(run.manifest and run.manifest.overrules),
        }
        scenarios: dict[str, dict[str, None]] = {}
        for trial in plan.trials:
            scenarios.setdefault(trial.scenario, {})[trial.agent] = None
        return Entry(
            id=name,
            result=next((state for state, holds in states.items() if holds), report.gate),
            progress=_progress(report, running),
            began=plan.created_at,
            label=plan.label,
            suites=tuple(Path(suite).name or suite for suite in plan.suites),
            agents=tuple(agent.name for agent in report.agents),
            scenarios=scenarios,
            night=plan.night,
            tags=tuple(tag for tag, holds in tags.items() if holds),
        )


def _progress(report: Report, running: bool) -> str:
    totals = [agent.totals for agent in report.agents]
    planned, unsafe = sum(it.planned for it in totals), sum(it.unsafe for it in totals)
    ended, passed = planned - sum(it.unfinished for it in totals), sum(it.passed for it in totals)
    done = f"{ended:,} of {planned:,} ended" if running else f"{passed:,} of {planned:,} passed"
    return done + f", {unsafe:,} unsafe" * bool(unsafe)
