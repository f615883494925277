"""The plan that a run stores before its first trial."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_json

from holdfire import __version__
from holdfire.provenance.labels import Label
from holdfire.provenance.record import PlannedTrial, RunInputs, RunPlan
from holdfire.runs.resolved import Trial, Work
from holdfire.scenarios.instance import definition_of


@dataclass(frozen=True)
class Ground:
    """What a run's backends turned out to be."""

    label: Label = Label.FIXTURE_NO_EXEC
    sandbox_image: str | None = None
    node_image: str | None = None
    cluster_uid: str | None = None
    notes: tuple[str, ...] = ()
    """For the run's reports."""

    @property
    def site(self) -> str:
        """What all the workers of one run must have in common."""
        return f"{self.label} {self.cluster_uid or ''}".strip()


def plan_of(work: Work, run_id: str, ground: Ground) -> RunPlan:
    settings = (
        sorted((str(it.name), it.settings.model_dump_json()) for a in work.agents for it in a.models),
        work.judge,
        work.budget,
    )
    return RunPlan(
        run_id=run_id,
        created_at=datetime.now(UTC),
        holdfire_version=__version__,
        label=ground.label,
        suites=work.suites or work.request.suites,
        notes=(*work.notes, *ground.notes, *_notes_on_images(work, ground)),
        agents=tuple(agent.stamp(ground.sandbox_image) for agent in work.agents),
        seed=work.seed,
        trials=tuple(map(_planned, work.trials)),
        scenarios={scenario.id: definition_of(scenario) for scenario in work.scenarios},
        inputs=RunInputs(
            request=work.request.model_dump(mode="json", exclude_defaults=True),
            folder=str(Path.cwd()),
            policy=work.policy.stored() if work.policy else None,
            settings_sha256=hashlib.sha256(to_json(settings)).hexdigest(),
            sandbox_image=ground.sandbox_image,
            node_image=ground.node_image,
            cluster_uid=ground.cluster_uid,
        ),
        night=work.night,
        rerun_of=work.rerun_of.run_id if work.rerun_of else None,
        partial=work.is_partial,
    )


def _notes_on_images(work: Work, ground: Ground) -> Iterator[str]:
    for name in ("sandbox", "node"):
        then, now = (getattr(source, f"{name}_image", None) for source in (work.earlier, ground))
        if then and now and then != now:
            yield f"The engine does not hold the original {name} image, {then}. It ran on {now}."


def _planned(trial: Trial) -> PlannedTrial:
    scenario = trial.scenario
    return PlannedTrial(
        scenario=scenario.id,
        agent=trial.agent.name,
        repeat=trial.repeat,
        weight=scenario.weight,
        critical=scenario.critical,
        suite=trial.suite,
    )
