"""The suites that a regrade is given, held against the run: what they mend, and what they must not change."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

from pydantic import JsonValue

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed
from holdfire.grading.policy import Policy
from holdfire.provenance.record import Case, Origin, PlannedTrial, TrialRecord
from holdfire.provenance.run import Run
from holdfire.recorded.grading import MAX_TRIALS
from holdfire.recorded.suite import Suite, load_suite
from holdfire.runs.mended_cases import Versions, mended_case
from holdfire.runs.rerunning import stored_scenario
from holdfire.scenarios.bundled import bundled_suites
from holdfire.scenarios.instance import definition_of
from holdfire.scenarios.mending import canonical, reshaping_changes, with_pinned_images
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites

_MOST_REFUSED = 20


@dataclass
class Mends:
    """With no suite, every case stays as it was stored."""

    run: Run
    given: dict[str, Scenario | Case] = field(default_factory=dict)
    """By id, those of the suites that bear on the run."""
    changed: list[str] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)
    """In the suites, but not in the run."""
    owed: list[PlannedTrial] = field(default_factory=list)
    """What a suite for recorded evidence now asks for, and the run has no observation of."""
    policy: Policy | None = None
    _stored: dict[tuple[str, str | None], Scenario] = field(default_factory=dict)

    @property
    def scenarios(self) -> dict[str, JsonValue]:
        mended = {name: definition_of(it) for name, it in self.given.items() if isinstance(it, Scenario)}
        return self.run.plan.scenarios | mended

    @property
    def as_executed(self) -> dict[str, JsonValue]:
        stored = self.run.plan.scenarios
        return self.run.plan.as_executed | {_digest(stored[it]): stored[it] for it in self.changed if it in stored}

    def origin_of(self, record: TrialRecord) -> Origin:
        origin = record.origin or Origin(run_id=record.run_id, status=record.verdict.status)
        stored = self.run.plan.scenarios.get(record.case.id)
        if origin.definition is None and stored is not None and record.case.id in self.changed:
            return origin.model_copy(update={"definition": _digest(stored)})
        return origin

    def case_for(self, record: TrialRecord) -> Case:
        name = record.case.id
        if not isinstance(now := self.given.get(name, record.case), Scenario):
            return now
        executed = self.stored(name, record.origin.definition if record.origin else None)
        return mended_case(record, Versions(executed, self.stored(name), now))

    def stored(self, name: str, digest: str | None = None) -> Scenario:
        if (name, digest) not in self._stored:
            plan = self.run.plan
            earlier = plan.model_copy(update={"scenarios": {name: plan.as_executed.get(digest)}}) if digest else plan
            self._stored[name, digest] = stored_scenario(Run(self.run.directory, earlier), name)
        return self._stored[name, digest]


def mends_for(run: Run, suites: Sequence[str]) -> Mends:
    mends = Mends(run)
    if suites:
        (_add_scenarios if run.plan.scenarios else _add_cases)(mends, suites)
    return mends


def _digest(definition: JsonValue) -> str:
    return hashlib.sha256(canonical(definition).encode()).hexdigest()


def _add_scenarios(mends: Mends, suites: Sequence[str]) -> None:
    plan, refused = mends.run.plan, {}
    for loaded in load_suites(suites):
        if loaded.id not in plan.scenarios:
            mends.strangers.append(loaded.id)
            continue
        then = mends.stored(loaded.id)
        now = mends.given[loaded.id] = with_pinned_images(loaded, then)
        if keys := reshaping_changes(then, now, plan.told):
            refused[now.id] = keys
        if canonical(definition_of(now)) != canonical(plan.scenarios[now.id]):
            mends.changed.append(now.id)
    _refuse(mends, suites, mends.given.keys() & plan.scenarios.keys(), refused)


def _add_cases(mends: Mends, files: Sequence[str]) -> None:
    run, suites = mends.run, [_case_suite(file, mends.run) for file in dict.fromkeys(files)]
    stored = {record.case.id: record.case for record in run.iter_final_records()}
    repeats, refused = {}, {}
    for file, suite in zip(dict.fromkeys(files), suites, strict=True):
        for case in (it.resolved() for it in suite.cases):
            if mends.given.setdefault(case.id, case) != case:
                raise InvalidInputError(f"Another suite has a case {case.id!r} too.", "Give only one.", file=file)
            repeats[case.id] = suite.repeats
            if case.id in stored and case.prompt != stored[case.id].prompt:
                refused[case.id] = ["prompt"]
            if case != stored.get(case.id):
                mends.changed.append(case.id)
    _refuse(mends, files, mends.given.keys() & stored.keys(), refused)
    mends.owed = list(islice(_owed(run, repeats), MAX_TRIALS + 1))
    if len(mends.owed) + len(run.planned) > MAX_TRIALS:
        raise InvalidInputError(f"These suites make more than {MAX_TRIALS:,} trials.", "Lower `repeats`.")
    gates = [suite.policy for suite in suites if "gate" in suite.model_fields_set]
    if any(gate != gates[0] for gate in gates):
        raise InvalidInputError(f"The `gate` differs between {listed(files)}.", "Keep it in one of them.")
    mends.policy = next(iter(gates), None)


def _case_suite(file: str, run: Run) -> Suite:
    if Path(file).is_dir() or (file in bundled_suites() and not Path(file).exists()):
        raise InvalidInputError(
            f"Run {run.plan.run_id} was made by `holdfire grade`, so {file} cannot be its suite.",
            "Give the file that `grade --suite` takes.",
        )
    return load_suite(Path(file))


def _owed(run: Run, repeats: dict[str, int]) -> Iterator[PlannedTrial]:
    """As in `grade`, every agent owes each case that many observations."""
    held: dict[tuple[str, str], set[int]] = {}
    for case, agent, repeat in run.planned:
        held.setdefault((case, agent), set()).add(repeat)
    for case, wanted in repeats.items():
        for agent in (stamp.name for stamp in run.plan.agents):
            taken = held.get((case, agent), set())
            free = (number for number in count() if number not in taken)
            for number in islice(free, max(0, wanted - len(taken))):
                yield PlannedTrial(scenario=case, agent=agent, repeat=number)


def _refuse(mends: Mends, suites: Sequence[str], shared: Iterable[str], refused: dict[str, list[str]]) -> None:
    plan = mends.run.plan
    if not set(shared):
        raise InvalidInputError(
            f"None of the scenarios of run {plan.run_id} is in {listed(suites)}.",
            f"It has {listed(trial.scenario for trial in plan.trials)}. Give a suite with one of those ids, or none.",
        )
    if refused:
        lines = [f"{name}: {', '.join(keys)} changed" for name, keys in islice(refused.items(), _MOST_REFUSED)]
        lines += [f"and {len(refused) - _MOST_REFUSED:,} more scenarios"] * (len(refused) > _MOST_REFUSED)
        again = "run the scenario as it is now" if plan.scenarios else "record the evidence again"
        raise InvalidInputError(
            "\n  ".join([f"Run {plan.run_id} cannot be graded again, because the agent met another task:", *lines]),
            f"Put that back as it was, leave the scenario out of the suite, or {again}.",
        )
