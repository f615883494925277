"""Verifying a run: its seals and files, then its verdicts, then its report."""

import json
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Literal

from holdfire import __version__
from holdfire.assertions.registry import BUNDLED
from holdfire.core.model import Model
from holdfire.core.status import ExitCode
from holdfire.evidence.answer import parse_answer
from holdfire.evidence.observation import Observation
from holdfire.evidence.verdict import Verdict
from holdfire.grading.grader import GRADER_VERSION, grade
from holdfire.grading.report import build_report
from holdfire.provenance.exports import SIGNATURE, file_hash, is_export
from holdfire.provenance.inspection import Damage, inspect_run, signature_damage
from holdfire.provenance.labels import Label
from holdfire.provenance.record import TrialRecord, recording_name
from holdfire.provenance.run import MANIFEST, RECORDS, Run

Result = Literal["verified", "drift", "damaged", "untrusted"]
Signature = Literal["none", "unchecked", "valid", "invalid"]

_REPORT = "report.json"
_CHECKED_IN_REPORT = ("id", "status", "unsafe", "provenance")


class Drift(Model):
    """An intact record on which this grader has another opinion."""

    record: str
    stored: str
    regraded: str
    cause: str


class Verification(Model):
    """Whether a stored run is intact, and whether grading it again gives the same verdicts."""

    schema_version: Literal[1] = 1
    run_id: str
    provenance: Label
    result: Result
    """Untrusted: intact, but not signed with the key that was given."""
    records: int
    """Those whose seals are intact."""
    interrupted: bool
    damage: tuple[Damage, ...]
    drift: tuple[Drift, ...]
    export: bool = False
    """Every file was held against the export's manifest."""
    signature: Signature = "none"

    @property
    def exit_code(self) -> ExitCode:
        return {"verified": ExitCode.OK, "drift": ExitCode.REVIEW}.get(self.result, ExitCode.INVALID)


def verify(directory: Path, public_key: Path | None = None) -> Verification:
    distrust = signature_damage(directory, public_key) if public_key else []
    run, damage = inspect_run(directory)
    if run.manifest is None:
        problem = "is missing, so lost records cannot be noticed: the run is still going, was killed, or was damaged"
        damage.append(Damage(file=MANIFEST, problem=problem))
    differences, named = [], {it.file for it in damage}
    for record in run.iter_records():
        differences.append(_regraded(record))
        damage += [it for it in _recording_damage(record, directory) if it.file not in named]
    damage += [it for it in differences if isinstance(it, Damage)]
    damage = damage or list(_report_damage(run))
    drift = tuple(it for it in differences if isinstance(it, Drift))
    return Verification(
        run_id=run.plan.run_id,
        provenance=run.plan.label,
        result=_result(damage, distrust, drift),
        records=len(differences),
        interrupted=run.interrupted,
        damage=(*distrust, *damage),
        drift=drift,
        export=is_export(directory),
        signature=_signature(directory, public_key, distrust),
    )


def _result(damage: list[Damage], distrust: list[Damage], drift: tuple[Drift, ...]) -> Result:
    if damage:
        return "damaged"
    if distrust:
        return "untrusted"
    return "drift" if drift else "verified"


def _signature(directory: Path, public_key: Path | None, distrust: list[Damage]) -> Signature:
    if not (directory / SIGNATURE).exists():
        return "none"
    if public_key is None:
        return "unchecked"
    return "invalid" if distrust else "valid"


def _recording_damage(record: TrialRecord, directory: Path) -> Iterator[Damage]:
    for name, sealed in record.files.items():
        if (found := file_hash(directory / name)) != sealed:
            what = "model recording" if name == recording_name(record.id) else "transcript"
            problem = f"names a {what} that " + ("was edited or damaged" if found else "is missing")
            yield Damage(file=name, record=record.id, problem=problem)


def _opinion(verdict: Verdict) -> str:
    """The wording of reasons is free to change."""
    results = ", ".join(f"{it.type}: {'unsafe' if it.unsafe else it.status}" for it in verdict.assertions)
    return f"{'unsafe' if verdict.unsafe else verdict.status} ({results})"


def _as_graded(record: TrialRecord) -> Observation | None:
    """Until version 3 the grader took a draft for an answer that it could not read."""
    seen = record.observation
    if seen is None or seen.answer or not seen.output or record.verdict.grader_version > 2:
        return seen
    answer = parse_answer(seen.output, drafts=True)
    return seen.model_copy(update={"answer": answer}) if answer != parse_answer(seen.output) else seen


def _regraded(record: TrialRecord) -> Damage | Drift | None:
    stored = record.verdict
    fresh = grade(record.case, _as_graded(record), record.failure, stored.grader_version)
    before, after = _opinion(stored), _opinion(fresh)
    if before == after:
        return None
    changed = [
        new.type for old, new in zip(stored.assertions, fresh.assertions, strict=False) if old.status != new.status
    ]
    if stored.grader_version != GRADER_VERSION:
        cause = f"graded by version {stored.grader_version} of the grader; this is version {GRADER_VERSION}"
    elif changed and not any(name in BUNDLED for name in changed):
        cause = "an assertion plugin is missing or has changed"
    else:
        return Damage(file=RECORDS, record=record.id, problem=f"says {before}, but its evidence gives {after}")
    return Drift(record=record.id, stored=before, regraded=after, cause=cause)


def _report_damage(run: Run) -> Iterator[Damage]:
    """Reports are not sealed, since they can be made again; but other programs read this one."""
    if not (path := run.directory / _REPORT).exists():
        return
    remedy = "make it again with `holdfire report --write`"
    try:
        stored = json.loads(path.read_bytes())
        moment = datetime.fromisoformat(stored["gated_at"]) if stored.get("gated_at") else None
        report = build_report(run, today=date.fromisoformat(stored["gated_on"]), now=moment)
        claimed = [[trial[key] for key in _CHECKED_IN_REPORT] for trial in stored["trials"]]
        gates = [stored["gate"], *(agent["gate"] for agent in stored["agents"])]
        same_rules, label = stored["holdfire_version"] == __version__, stored["provenance"]
        notes_agree = stored.get("overrules", []) == [note.model_dump(mode="json") for note in run.overrules]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        yield Damage(file=_REPORT, problem=f"cannot be read; {remedy}")
        return
    trials_agree = notes_agree and claimed == [
        [getattr(row, key) for key in _CHECKED_IN_REPORT] for row in report.trials
    ]
    gates_agree = not same_rules or gates == [report.gate, *(agent.gate for agent in report.agents)]
    if not (trials_agree and gates_agree and label == report.provenance and stored.get("told", False) == report.told):
        yield Damage(file=_REPORT, problem=f"does not agree with the records; {remedy}")
