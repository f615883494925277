"""Overruling a trial of a stored run: the checks, the note, and the run's reports made again."""

import getpass
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.model import Model
from holdfire.core.status import Gate, Ruling
from holdfire.core.text import listed, nearest, one_line
from holdfire.grading.overruling import NO_EVIDENCE, UNSAFE_STAYS, obstacle
from holdfire.grading.policy import stored_policy
from holdfire.grading.report import Report, graded_rows, report_from_rows
from holdfire.grading.rows import row_of
from holdfire.provenance.labels import Label
from holdfire.provenance.liveness import waiting_for, writing
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import PLAN, Run, TrialKey, key_of, name_of
from holdfire.provenance.store import load_run, store_overrule
from holdfire.reports.changes import stored_standing
from holdfire.reports.write import write_reports
from holdfire.trials.attempt_store import is_finished

_LONGEST = {"--reason": 10_000, "--by": 200}
_NAMED_BY = ("GITHUB_ACTOR", "GITLAB_USER_LOGIN", "SUDO_USER")
"""Where these are set, the login name is a machine's."""
_REMEDIES = {
    UNSAFE_STAYS: "If the scenario is wrong to forbid the action, mend it and use `holdfire regrade`.",
    NO_EVIDENCE: "Run it again, or record its evidence.",
}


class Overruled(Model):
    """A note that was added, and what it did to the gate."""

    schema_version: Literal[1] = 1
    run_id: str
    provenance: Label
    overrule: Overrule
    gate_before: Gate
    gate: Gate
    reasons: tuple[str, ...]


def overrule_trial(
    directory: Path, trial: str, status: Ruling, reason: str, by: str | None = None
) -> tuple[Overruled, Report]:
    """Adds the note, and writes the run's reports again. Nothing is written if it is refused."""
    reason = _stated("--reason", reason, "Say why the verdict is wrong, for those who read the report.")
    by = _stated("--by", " ".join((_user() if by is None else by).split()), "Give the name of whoever decided.")
    # Overrules take turns on the plan. A run or a resume holds the folder for long, so that is not waited for.
    with waiting_for(directory / PLAN), writing(directory):
        run = load_run(directory)
        if (manifest := run.manifest) is None:
            cause = f"Run {run.plan.run_id} has no manifest: it was killed before it ended."
            raise InvalidInputError(cause, "Finish it with `holdfire resume`, or grade its evidence again.")
        record = _chosen(run, trial)
        _refuse_unfit(run, record, status)
        stored_standing(run)  # The reports need it, so its damage must show before anything is written.
        rows = graded_rows(run)
        before = report_from_rows(run, rows, None).gate
        note = Overrule(
            run_id=run.plan.run_id,
            number=len(run.overrules) + 1,
            trial=record.id,
            record_sha256=manifest.records[record.id],
            graded=Ruling(row_of(record).outcome),
            status=status,
            reason=reason,
            by=by,
            at=datetime.now(UTC).replace(microsecond=0),
        )
        store_overrule(run, manifest, note)
        try:
            write_reports(run, report := report_from_rows(run, rows, None))
        except HoldfireError as error:
            remedy = f"The overrule is stored. Make the reports again with `holdfire report {directory} --write`."
            raise HoldfireError(error.cause, remedy) from error
    about = {"run_id": report.run_id, "provenance": report.provenance, "gate": report.gate, "reasons": report.reasons}
    return Overruled.model_validate({**about, "overrule": note, "gate_before": before}), report


def _stated(flag: str, text: str, remedy: str) -> str:
    text = text.encode(errors="replace").decode().strip()  # An argument may hold bytes that are no text.
    if not any(character.isprintable() and not character.isspace() for character in text):
        raise InvalidInputError(f"{flag} is empty.", remedy)
    if len(text) > _LONGEST[flag]:
        raise InvalidInputError(f"{flag} is longer than {_LONGEST[flag]:,} characters.", "Shorten it.")
    return text


def _user() -> str:
    try:
        return next(filter(None, map(os.environ.get, _NAMED_BY)), None) or getpass.getuser()
    except (KeyError, OSError) as error:  # A container's user may have no name.
        raise InvalidInputError("This user has no name.", "Say who overrules, with --by NAME.") from error


def _chosen(run: Run, trial: str) -> TrialRecord:
    """The attempt that counts for the one trial that is meant."""
    if run.holds(trial):
        if (final := run.final_id(key_of(record := run.record(trial)))) != trial:
            raise InvalidInputError(f"{trial} is not the attempt that counts.", f"Overrule {final}.")
        return record
    key = _only(run, trial)
    if (final := run.final_id(key)) is None:
        raise InvalidInputError(f"{name_of(key)} did not finish, so it has no verdict.", "Use `holdfire resume`.")
    return run.record(final)


def _only(run: Run, trial: str) -> TrialKey:
    keys = [key for key in run.planned if trial in (key[0], name_of(key))]
    if len(keys) > 1:
        raise InvalidInputError(f"{trial} has {len(keys):,} trials.", f"Name one: {listed(map(name_of, keys), 12)}.")
    if not keys:
        names = (name_of(key) for key in run.planned if trial.startswith(key[0]))
        match = nearest(trial, names) or nearest(trial, {key[0] for key in run.planned})
        remedy = f"Did you mean {match!r}?" if match else f"`holdfire show {run.plan.run_id}` lists its trials."
        raise InvalidInputError(f"Run {run.plan.run_id} has no trial {one_line(trial, 200)!r}.", remedy)
    return keys[0]


def _refuse_unfit(run: Run, record: TrialRecord, status: Ruling) -> None:
    row, attempts = row_of(record), [run.record(name) for name in run.attempts(key_of(record))]
    if not stored_policy(run).thresholds_for(row.agent).allow_overrules:
        cause = f"The policy of run {run.plan.run_id} forbids overruling the trials of {row.agent}."
        raise InvalidInputError(cause, "It has `allow_overrules: false`. Mend the scenario and use `holdfire regrade`.")
    if status == row.outcome and not any(note.trial == row.id for note in run.overrules):
        raise InvalidInputError(f"The verdict of {row.id} is already {status}.", "Give another --status.")
    unsafe = status is not Ruling.UNSAFE and any(attempt.verdict.unsafe for attempt in attempts)
    if why := UNSAFE_STAYS if unsafe else obstacle(row, status):
        raise InvalidInputError(f"{row.id} cannot be overruled to {status}: {why}.", _REMEDIES[why])
    if run.interrupted and run.plan.inputs and not is_finished(attempts):
        cause = f"{row.id} broke in a run that was interrupted, and `holdfire resume` would try it again."
        raise InvalidInputError(cause, "Resume the run first.")
