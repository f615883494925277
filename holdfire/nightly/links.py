"""Where the pages of nights and of the history lead. What a browser could not open has no address."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from copy import copy
from pathlib import Path
from typing import Self
from urllib.parse import quote

from holdfire.core.settings import Settings
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.provenance.store import run_directory
from holdfire.reports.links import link_to, scenario_anchor

_S3 = "s3://"
_REPORT = "report.html"


class Links(ABC):
    """The addresses for one page, among these nights."""

    def __init__(self, nights: Iterable[Night], home: Path | None = None) -> None:
        self._nights = sorted(nights, key=lambda night: night.order)
        self._home = home or Settings().home
        agents = [agent for night in self._nights for agent in night.agents]
        self._exports = {it.run.run_id: it.export for it in agents if it.run and it.export}
        self._pruned = {run_id for night in self._nights for run_id in night.pruned}

    @abstractmethod
    def run(self, run_id: str) -> str | None:
        """Of its report."""

    @abstractmethod
    def night(self, night_id: str) -> str | None: ...

    @abstractmethod
    def history(self) -> str | None: ...

    def all_runs(self) -> str | None:
        return None

    def for_history(self) -> Self:
        """The same addresses, as the history's page needs them."""
        return self

    def trial(self, agent: AgentNight, scenario: str) -> str | None:
        """Of the agent's worst trial of the scenario that night."""
        report = agent.run and scenario in agent.run.scenarios and self.run(agent.run.run_id)
        return report + scenario_anchor(scenario, agent.name) if report else None

    def baseline_trial(self, agent: AgentNight, scenario: str) -> str | None:
        used = agent.comparison and agent.comparison.baseline
        return report + scenario_anchor(scenario, used.agent) if used and (report := self.run(used.run_id)) else None

    def neighbours(self, night: Night) -> tuple[Night | None, Night | None]:
        """The nearest night before it that has a page, and the nearest after it."""
        before = (it for it in reversed(self._nights) if it.order < night.order and self.night(it.id))
        after = (it for it in self._nights if it.order > night.order and self.night(it.id))
        return next(before, None), next(after, None)

    def fate(self, run_id: str) -> str | None:
        """What became of a run that is not at hand."""
        if self._is_at_hand(run_id):
            return None
        gone = "pruned" if run_id in self._pruned else None
        if export := self._exports.get(run_id):
            return f"{gone + ', and ' if gone else ''}exported to {export.location}"
        return gone or "not kept here"

    def _is_at_hand(self, run_id: str) -> bool:
        return os.path.isdir(run_directory(self._home, run_id))


class ServedLinks(Links):
    """For the viewer, which also finds a pruned run in its export or in its copy among the baselines."""

    def __init__(self, nights: Iterable[Night], home: Path | None = None) -> None:
        super().__init__(nights, home)
        self._root = "../.."
        self._ids = {night.id for night in self._nights}
        used = (it.comparison.baseline for night in self._nights for it in night.agents if it.comparison)
        self._promoted = {it.run_id for it in used if it and it.kind == "promoted"}

    def run(self, run_id: str) -> str | None:
        found = run_id in self._exports or run_id in self._promoted or self._is_at_hand(run_id)
        return f"{self._root}/runs/{quote(run_id, safe='')}/{_REPORT}" if found else None

    def night(self, night_id: str) -> str | None:
        return f"{self._root}/nights/{quote(night_id, safe='')}/{_REPORT}" if night_id in self._ids else None

    def history(self) -> str:
        return f"{self._root}/history/index.html"

    def all_runs(self) -> str:
        return f"{self._root}/index.html"

    def for_history(self) -> Self:
        links = copy(self)
        links._root = ".."
        return links


class StoredLinks(Links):
    """For a page that is stored in `folder`, on a disk or on S3. With no folder, for text that is read anywhere.

    `history` is the folder of the page's history, and `copied` names the nights that have a page there.
    """

    def __init__(
        self, nights: Iterable[Night], folder: str | None = None, history: str = "", copied: Collection[str] = ()
    ) -> None:
        super().__init__(nights)
        self._folder, self._copied = folder, copied
        self._history = history or str(words.local_history().parent)
        self._runs: dict[str, str | None] = {}

    def within(self, folder: str) -> Self:
        """The same, for a page in another folder."""
        links = copy(self)
        links._folder, links._runs = folder, {}
        return links

    def run(self, run_id: str) -> str | None:
        if run_id not in self._runs:  # The history asks once for each scenario.
            export = self._exports.get(run_id)
            own = self._to_file(str(run_directory(self._home, run_id) / _REPORT))
            self._runs[run_id] = own or (self._to_file(export.report) if export else None)
        return self._runs[run_id]

    def night(self, night_id: str) -> str | None:
        if night_id in self._copied:
            return self._to(f"{self._history}/nights/{night_id}.html")
        return self._to_file(str(words.night_folder(night_id) / _REPORT))

    def history(self) -> str | None:
        return self._to(f"{self._history}/index.html")

    def _is_at_hand(self, run_id: str) -> bool:
        return not (self._folder or "").startswith(_S3) and super()._is_at_hand(run_id)

    def _to_file(self, location: str) -> str | None:
        return self._to(location) if location.startswith(_S3) or os.path.isfile(location) else None

    def _to(self, location: str) -> str | None:
        folder = self._folder
        if location.startswith(_S3) or (folder and folder.startswith(_S3)):
            # Only within one bucket: that works wherever the bucket is served or synced.
            is_near = folder and location.split("/")[:3] == folder.split("/")[:3]
            return quote(posixpath.relpath(location, folder)) if is_near else None
        path, home = Path(location).resolve(), self._home.resolve()
        if folder is None:
            return link_to(path)
        start = Path(folder).resolve()
        if Settings().reports_url and path.is_relative_to(home) and not start.is_relative_to(home):
            return link_to(path)
        return quote(os.fsencode(os.path.relpath(path, start)))  # A page that is served may not follow a file: URL.
