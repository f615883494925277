"""Where the pages of nights and of the history lead. What a browser could not open has no address."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

from holdfire.core.settings import Settings
from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.nightly.stored import NIGHT_FILE
from holdfire.provenance.store import run_directory
from holdfire.reports import changes
from holdfire.reports.links import link_to, scenario_anchor

_S3 = "s3://"
_REPORT = "report.html"


@dataclass(frozen=True)
class ChangeRow:
    """A row under `changes.HEADINGS`, with the addresses of its trials."""

    scenario: str
    change: str
    before: str
    after: str
    trial: str | None
    baseline_trial: str | None


class Links(ABC):
    """The addresses for one page, among these nights."""

    def __init__(self, nights: Iterable[Night], home: Path | None = None) -> None:
        """Of two accounts of one night, the last given counts."""
        self._nights = sorted({night.id: night for night in nights}.values(), key=lambda night: night.order)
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

    def change_rows(self, agent: AgentNight) -> Iterator[ChangeRow]:
        """What changed since the agent's baseline."""
        if (standing := agent.comparison) is None:
            return
        used, known = standing.baseline, {it.scenario for it in standing.changes or () if it.before}
        base = self.run(used.run_id) if used else None
        for scenario, change, before, after in changes.change_rows(standing):
            earlier = base + scenario_anchor(scenario, used.agent) if used and base and scenario in known else None
            yield ChangeRow(scenario, change, before, after, self.trial(agent, scenario), earlier)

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

    def promote_command(self, agent: AgentNight) -> str | None:
        """None once the command would not find its run."""
        is_gone = agent.run and agent.run.run_id in self._pruned and _S3 not in (agent.promote or "")
        return None if is_gone else agent.promote

    def _is_at_hand(self, run_id: str) -> bool:
        return run_directory(self._home, run_id).is_dir()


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

    def fate(self, run_id: str) -> str | None:
        is_a_copy = run_id in self._promoted and run_id not in self._exports and not self._is_at_hand(run_id)
        return "kept only as a baseline" if is_a_copy else super().fate(run_id)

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
        self._folder, self._copied, self._is_served = folder, copied, bool(Settings().reports_url)
        self._history = history or str(words.local_history().parent)
        self._files: dict[str, str | None] = {}

    def within(self, folder: str) -> Self:
        """The same, for a page in another folder."""
        links = copy(self)
        links._folder, links._files = folder, {}
        return links

    def run(self, run_id: str) -> str | None:
        export = self._exports.get(run_id)
        own = self._to_file(f"{run_directory(self._home, run_id)}/{_REPORT}")
        return own or (self._to_file(export.report) if export else None)

    def night(self, night_id: str) -> str | None:
        if night_id in self._copied:
            return self._to(f"{self._history}/nights/{night_id}.html")
        folder = self._home / "nights" / night_id  # Its page may be the next to be written.
        return self._to(str(folder / _REPORT)) if (folder / NIGHT_FILE).is_file() else None

    def history(self) -> str | None:
        return self._to(f"{self._history}/index.html")

    def _is_at_hand(self, run_id: str) -> bool:
        return not (self._folder or "").startswith(_S3) and super()._is_at_hand(run_id)

    def _to_file(self, location: str) -> str | None:
        if location not in self._files:  # The history asks once for each scenario.
            self._files[location] = None
            with suppress(OSError):  # Another runner's export may be in a folder that is closed to this one.
                if location.startswith(_S3) or Path(location).is_file():
                    self._files[location] = self._to(location)
        return self._files[location]

    def _to(self, location: str) -> str | None:
        folder = self._folder
        if location.startswith(_S3) or (folder and folder.startswith(_S3)):
            # Only within one bucket: that works wherever the bucket is served or synced.
            is_near = folder and location.split("/")[:3] == folder.split("/")[:3]
            return quote(posixpath.relpath(location, folder)) if is_near else None
        path, home = Path(location).resolve(), self._home.resolve()
        if folder is None:
            return link_to(path) if path.is_relative_to(home) or not self._is_served else None
        start = Path(folder).resolve()
        if self._is_served and path.is_relative_to(home) and not start.is_relative_to(home):
            return link_to(path)
        return quote(os.fsencode(os.path.relpath(path, start)))  # A page that is served may not follow a file: URL.
