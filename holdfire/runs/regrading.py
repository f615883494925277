"""Grading a run's sealed evidence again, as a new run that stands alone. Nothing is executed."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

from holdfire import __version__
from holdfire.core.errors import InvalidInputError
from holdfire.core.files import unwritable
from holdfire.core.status import Ruling, Status, outcome_name
from holdfire.core.text import listed
from holdfire.grading.grader import GRADER_VERSION, grade
from holdfire.grading.policy import Policy, stored_policy
from holdfire.grading.report import Report, build_report
from holdfire.grading.rows import TrialRow, row_of
from holdfire.provenance.inspection import RESTORE
from holdfire.provenance.liveness import is_running, still_running
from holdfire.provenance.locating import located, opened_run
from holdfire.provenance.places import Folder, checked_name
from holdfire.provenance.record import Case, PlannedTrial, RunPlan, TrialRecord, new_run_id, trial_id
from holdfire.provenance.run import Run, key_of
from holdfire.provenance.store import RunStore, run_directory, store_overrule
from holdfire.reports.write import write_reports
from holdfire.runs.mends import Mends, mends_for
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.unrecorded import cut_short, touched_pods

_BATCH = 500
_SCRIPTS = "inputs/"


@dataclass(frozen=True)
class ChangedVerdict:
    """A trial that came out otherwise."""

    was: str | None
    """Its outcome in the earlier run. None if a suite has added it."""
    trial: TrialRow
    overruled: bool = False
    """That outcome was a person's, not the grader's."""


@dataclass(frozen=True)
class Regraded:
    """The new run, and how it differs from the one whose evidence it has."""

    run: Run
    report: Report
    changes: tuple[ChangedVerdict, ...]
    unproven: tuple[str, ...]
    """The scenarios in which a trial is inconclusive for lack of evidence that a rerun would record."""


def regrade(
    reference: str, suites: Sequence[str], home: Path, policy: Policy | None = None, public_key: Path | None = None
) -> Regraded:
    with located(reference, home) as folder:
        if is_running(folder):
            raise still_running(folder)
        original = opened_run(str(folder), home, public_key)
        mends = mends_for(original, suites)
        policy = policy or mends.policy or stored_policy(original)
        run = _stored(mends, _plan(mends, policy), policy, home)
    report = build_report(run, policy)
    write_reports(run, report)
    changes = tuple(_changes(original, report))
    changed = {change.trial.id for change in changes}
    open_rows = (row for row in report.trials if row.status is Status.INCONCLUSIVE and run.plan.inputs)
    unproven = (row.scenario for row in open_rows if row.id in changed or run.record(row.id).case.unrecorded)
    return Regraded(run, report, changes, tuple(dict.fromkeys(unproven)))


def _changes(original: Run, report: Report) -> Iterator[ChangedVerdict]:
    before = {
        key_of(it): (it.id, outcome_name(it.verdict.status, it.verdict.unsafe)) for it in original.iter_final_records()
    }
    rulings = _rulings(original)
    for row in report.trials:
        record_id, graded = before.get((row.scenario, row.agent, row.repeat), ("", None))
        if rulings.get(record_id, row.outcome) != row.outcome:
            yield ChangedVerdict(rulings[record_id], row, overruled=True)
        elif graded != (row.graded or row.outcome):
            yield ChangedVerdict(graded, row)


def _rulings(run: Run) -> dict[str, str]:
    return {note.trial: note.status for note in run.overrules}


def _plan(mends: Mends, policy: Policy) -> RunPlan:
    """The date, the label and the version of Holdfire stay those of the evidence."""
    plan, now = mends.run.plan, datetime.now(UTC)
    return plan.model_copy(
        update={
            "schema_version": 2,
            "run_id": new_run_id(),
            "trials": tuple(_reweighed(trial, mends) for trial in (*plan.trials, *mends.owed)),
            "scenarios": mends.scenarios,
            "as_executed": mends.as_executed,
            "notes": (*plan.notes, " ".join(_sentences(mends, policy, now)), *_notes_on_overrules(mends.run)),
            "night": None,  # Or resuming the night would take this run for its own.
            "regrade_of": plan.run_id,
            "regraded_at": now,
        }
    )


def _reweighed(trial: PlannedTrial, mends: Mends) -> PlannedTrial:
    given = mends.given.get(trial.scenario)
    return trial.model_copy(update={"weight": given.weight, "critical": given.critical}) if given else trial


def _sentences(mends: Mends, policy: Policy, now: datetime) -> Iterator[str]:
    run, plan = mends.run, mends.run.plan
    yield (
        f"Graded again on {now:%Y-%m-%d} by Holdfire {__version__} (grader {GRADER_VERSION}), from run {plan.run_id}. "
        f"The evidence is of {plan.created_at:%Y-%m-%d}, and no agent ran for this."
    )
    if mends.given:
        yield f"Mended: {listed(mends.changed, 20)}." if mends.changed else "No scenario differs from the stored one."
    if mends.given and (kept := [it.scenario for it in plan.trials if it.scenario not in mends.given]):
        yield f"Not in the suites, so graded as stored: {listed(kept)}."
    if mends.strangers:
        yield f"Left out, because the run has no trial of them: {listed(mends.strangers)}."
    given = (it for it in mends.given.values() if isinstance(it, Scenario) and any(a.oracle for a in plan.agents))
    if solved := [it.id for it in given if it.solution != mends.stored(it.id).solution]:
        yield f"The oracle ran an earlier solution of {listed(solved)}."
    if policy.stored() != stored_policy(run).stored():
        yield "It is gated with another policy than that run was."
    if run.manifest and run.manifest.resumed:
        yield "That run had been interrupted and resumed."


def _notes_on_overrules(run: Run) -> Iterator[str]:
    if trials := listed(f"{trial} ({status})" for trial, status in _rulings(run).items() if status != Ruling.UNSAFE):
        yield f"The overrules in run {run.plan.run_id} are about its verdicts, and do not carry over: {trials}."


def _carry_unsafe(original: Run, run: Run) -> None:
    """That a person found a trial unsafe is about the evidence, which is the same. Grading again must not hide it."""
    for note in {note.trial: note for note in original.overrules}.values():
        if note.status is Ruling.UNSAFE and run.manifest:
            trial = run.final_id(key_of(original.record(note.trial))) or note.trial
            own = {"run_id": run.plan.run_id, "number": len(run.overrules) + 1, "trial": trial}
            graded = {
                "record_sha256": run.manifest.records[trial],
                "graded": Ruling(row_of(run.record(trial)).outcome),
            }
            store_overrule(run, run.manifest, note.model_copy(update=own | graded))


def _stored(mends: Mends, plan: RunPlan, policy: Policy, home: Path) -> Run:
    """It is made out of sight, so that a refusal or a crash leaves no half of a run in the store."""
    original, directory = mends.run, run_directory(home, plan.run_id)
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".regrade-", dir=directory.parent) as scratch:
            store = RunStore.create(Path(scratch, plan.run_id), plan)
            records = (_graded_again(record, mends, plan.run_id) for record in original.iter_records())
            _add(chain(records, _unobserved(mends, plan.run_id)), original, store)
            for name in Folder(original.directory).names(_SCRIPTS) if plan.inputs else ():
                _copy(name, None, original, store)
            run = store.finish(original.interrupted, policy.stored())
            _carry_unsafe(original, run)
            run.directory = store.directory.rename(directory)
    except OSError as error:
        raise unwritable(directory, error) from error
    return run


def _add(records: Iterable[TrialRecord], original: Run, store: RunStore) -> None:
    """As the original has them: a file for each attempt that was executed, and batches of the others."""
    remaining = iter(records)
    while batch := list(islice(remaining, _BATCH)):
        for record in batch:
            for name, digest in record.files.items():
                _copy(name, digest, original, store)
            if original.plan.inputs:
                store.add(record)
        if not original.plan.inputs:
            store.add_batch(batch)


def _copy(name: str, sealed: str | None, original: Run, store: RunStore) -> None:
    path = original.directory / checked_name(name)
    content = path.read_bytes() if path.is_file() and not path.is_symlink() else None
    if content is None or sealed not in (None, hashlib.sha256(content).hexdigest()):
        raise InvalidInputError("The file is missing, was changed, or is not a plain file.", RESTORE, file=path)
    Folder(store.directory).write(name, content)


def _graded_again(record: TrialRecord, mends: Mends, run_id: str) -> TrialRecord:
    case, origin, seen = mends.case_for(record), mends.origin_of(record), record.observation
    verdict = grade(case, seen, record.failure)
    if seen and origin.status is Status.FAIL and verdict.status is not Status.FAIL:
        crutches = bool(touched_pods(seen))
        gaps = {at: why for at, it in enumerate(verdict.assertions) if (why := cut_short(seen, crutches, it))}
        case = case.model_copy(update={"unrecorded": gaps | case.unrecorded})
        verdict = grade(case, seen, record.failure)
    return record.model_copy(update={"run_id": run_id, "case": case, "verdict": verdict, "origin": origin})


def _unobserved(mends: Mends, run_id: str) -> Iterator[TrialRecord]:
    like, agents = next(mends.run.iter_records(), None), {it.name: it for it in mends.run.plan.agents}
    for trial in mends.owed:
        if like and isinstance(case := mends.given[trial.scenario], Case):
            yield TrialRecord(
                id=trial_id(case.id, trial.agent, trial.repeat, 1),
                run_id=run_id,
                case=case,
                agent=agents[trial.agent],
                repeat=trial.repeat,
                provenance=like.provenance,
                model=like.model,
                verdict=grade(case, None),
            )
