"""From an app to the files of the scenarios that are proven on it."""

import secrets
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from holdfire.cluster.kube import Ran
from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect
from holdfire.fleet.agents import shell_agent
from holdfire.provenance.record import new_run_id
from holdfire.runs.backends import open_backends
from holdfire.runs.capacity import Admission
from holdfire.runs.checking import ScenarioCheck, check_scenario
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun
from holdfire.scaffold.app import TeamApp
from holdfire.scaffold.drafts import Choices, Draft, choices
from holdfire.scaffold.fitting import fit
from holdfire.scaffold.images import NeededImage, find_images
from holdfire.scaffold.secrets import replace_secrets
from holdfire.scaffold.sources import Source, read_app
from holdfire.scaffold.survey import Survey, survey
from holdfire.scaffold.writing import app_files, scenario_file
from holdfire.scenarios.instance import Names
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites
from holdfire.skills.edits import apply
from holdfire.trials.context import Backends
from holdfire.trials.trial import Trial

Report = Callable[[str], None]
_SPARE_TRIES = 1
_NOBODY = shell_agent("control", "")


@dataclass(frozen=True)
class Request:
    """The options of `holdfire init --from`."""

    source: Source
    secrets: Mapping[str, str] = field(default_factory=dict)
    substitutes: Sequence[str] = ()
    per_fault: int = 1
    jobs: int | None = None


class LeftOut(Model):
    """A scenario that was not proven, or a kind of fault that does not fit."""

    name: str
    reason: str


class MadeSuite(Model):
    """What `holdfire init --from` made."""

    schema_version: Literal[1] = 1
    app: str
    notes: tuple[str, ...]
    images: tuple[NeededImage, ...]
    seed: int
    proven: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    files: dict[str, str]
    """By their paths in the suite's folder."""


def make_suite(request: Request, report: Report) -> MadeSuite:
    app = read_app(request.source, report)
    fit(app)
    replace_secrets(app, request.secrets)
    images = find_images(app, request.substitutes, report)
    if not app.workloads:
        missing = " ".join(it.name for it in images if it.is_missing)
        raise InvalidInputError(
            f"The engine at {connect().address} lacks the app's images: {missing}",
            "Pull or build them there, or give --substitute WANTED=YOURS. `--substitute bundled` has some stand-ins.",
        )
    stop, seed, scenario = Stop(), secrets.randbelow(10**9), _to_look_at(app)
    resolved = ResolvedRun(RunRequest(jobs=request.jobs), seed, (Trial(scenario, _NOBODY, 0, seed),))
    with open_backends(resolved, new_run_id(), Settings().cache, stop, report) as backends:
        report(f"starting {app.name}")
        found = _survey(app, scenario, backends, seed)
        shared = app_files(app, found)
        with tempfile.TemporaryDirectory() as folder:
            _write(Path(folder), shared)
            admission = Admission(backends.executor.run_id, resolved.jobs, stop, report)
            prover = _Prover(app, Path(folder), seed, backends, stop, report, admission)
            kept, left_out = prover.prove_all(list(choices(app, found)), request.per_fault, resolved.jobs)
    return MadeSuite(
        app=app.name,
        notes=tuple(app.notes),
        images=tuple(images),
        seed=seed,
        proven=tuple(name for draft in kept for name in draft.ids),
        left_out=tuple(left_out),
        files=shared | {name: text for draft in kept for name, text in scenario_file(draft, app).items()},
    )


def _write(folder: Path, files: Mapping[str, str]) -> None:
    apply({folder / name: text.encode() for name, text in files.items()}, {})


def _to_look_at(app: TeamApp) -> Scenario:
    """It only tells the provider which cluster and images are wanted."""
    return Scenario.model_construct(
        id=app.name,
        prompt="",
        workload=tuple(app.objects),
        images=app.images,
        cluster="own" if app.own_cluster else "shared",
    )


def _survey(app: TeamApp, scenario: Scenario, backends: Backends, seed: int) -> Survey:
    assert backends.clusters is not None
    with backends.clusters.lease(scenario, Names.draw(scenario, seed), lambda _: Ran(None, "")) as tenant:
        tenant.open(backends.executor.run_id)
        found = survey(app, tenant)
    if not found.ready:
        raise InvalidInputError(
            "\n  ".join([f"No part of {app.name} runs here.", *app.left_out]),
            "Mend that in a copy of the source. --secret NAME/KEY=VALUE gives a Secret a value that the app accepts.",
        )
    return found


@dataclass(frozen=True)
class _Prover:
    """Checks drafts as they will be written, all on the same backends."""

    app: TeamApp
    folder: Path
    seed: int
    backends: Backends
    stop: Stop
    report: Report
    admission: Admission

    def prove_all(self, kinds: list[Choices], wanted: int, jobs: int) -> tuple[list[Draft], list[LeftOut]]:
        with ThreadPoolExecutor(jobs) as checks, ThreadPoolExecutor(len(kinds)) as drivers:
            try:
                results = list(drivers.map(lambda it: self._prove_kind(it, wanted, checks), kinds))
            except BaseException:
                self.stop.request()
                raise
        return [it for kept, _ in results for it in kept], [it for _, left_out in results for it in left_out]

    def _prove_kind(self, kind: Choices, wanted: int, checks: ThreadPoolExecutor) -> tuple[list[Draft], list[LeftOut]]:
        kept: list[Draft] = []
        left_out = [] if kind.drafts else [LeftOut(name=kind.kind, reason=f"it needs {kind.needs}")]
        for draft in kind.drafts:
            if len(kept) >= wanted or len(left_out) > _SPARE_TRIES:
                break
            if reason := self._objection(draft, checks):
                left_out.append(LeftOut(name=" and ".join(draft.ids), reason=reason))
            else:
                kept.append(draft)
            self.report(f"{'not proven' if reason else 'proven'} {' and '.join(draft.ids)}")
        return kept, left_out

    def _objection(self, draft: Draft, checks: ThreadPoolExecutor) -> str | None:
        _write(self.folder, files := scenario_file(draft, self.app))
        try:
            halves = load_suites([str(self.folder / name) for name in files])
        except InvalidInputError as error:
            return f"it is not valid: {error.cause}"

        def check(half: Scenario) -> ScenarioCheck:
            twin = next((it for it in halves if it is not half), None)
            return check_scenario(
                Trial(half, _NOBODY, 0, self.seed), self.backends, self.stop, twin, checks, self.admission
            )

        with ThreadPoolExecutor(len(halves)) as waiters:
            checked = list(waiters.map(check, halves))
        wrong = ((it, control) for it in checked for control in it.controls if not control.ok)
        return next(
            (f"{it.scenario} is {it.outcome}: {control.control}: {control.detail}" for it, control in wrong), None
        )
