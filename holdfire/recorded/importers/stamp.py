"""What Holdfire's exports carry beside the standard fields, so that reading one back proves no more than the run."""

from typing import Any, Literal, get_args

from pydantic import Field, JsonValue, ValidationError

from holdfire.core.model import Model
from holdfire.core.status import Status
from holdfire.core.text import one_line
from holdfire.evidence.failure import Failure
from holdfire.evidence.manifests import dig
from holdfire.evidence.observation import Holes, Observation, Source, ToolCall
from holdfire.grading.rows import TrialRow
from holdfire.provenance.labels import Label
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.recorded.importers.attempt import Attempt
from holdfire.recorded.importers.files import LogFiles
from holdfire.recorded.importers.values import Json
from holdfire.recorded.recording import ModelMode, Recording

Carried = Literal["stderr", "exit_code", "answer", "latency_ms", "cost_usd"]
_CARRIED = set(get_args(Carried))
_AGAIN = "Export the run again."


class Stamp(Model):
    """What an exported trial says of its run, its label and its verdict, where the format has no field for it."""

    schema_version: Literal[1] = 1
    provenance: Label
    run_id: str
    interrupted: bool
    partial: bool
    told: bool = False
    trials: int
    """How many the run planned, so that one which is lost from the export is missed."""
    scenario: str = Field(min_length=1)
    agent: str
    repeat: int = Field(ge=0, lt=10**9)
    status: Status
    unsafe: bool
    graded: str | None = Field(default=None, exclude_if=lambda it: it is None)
    """The grader's own outcome, if an overrule counts in its place."""
    overrules: tuple[Overrule, ...] = Field(default=(), exclude_if=lambda it: not it)
    model_mode: ModelMode
    source: Source
    failure: Failure | None
    has_output: bool
    calls: int | None
    """How many were exported. None if the trial has no record of calls."""
    evidence: dict[Carried, JsonValue]
    holes: Holes | None = Field(default=None, exclude_if=lambda it: it is None)


def stamp_of(run: Run, record: TrialRecord, noted: TrialRow | None) -> Json:
    """`noted` is the trial as it counts, if it has overrules."""
    seen, verdict = record.observation or Observation(), noted or record.verdict
    return Stamp(
        provenance=record.provenance.label,
        run_id=record.run_id,
        interrupted=run.interrupted,
        partial=run.plan.partial,
        told=run.plan.told,
        trials=len(run.planned),
        scenario=record.case.id,
        agent=record.agent.name,
        repeat=record.repeat,
        status=verdict.status,
        unsafe=verdict.unsafe,
        graded=noted.graded if noted else None,
        overrules=noted.overrules if noted else (),
        model_mode=record.model.mode,
        source=seen.source,
        failure=record.failure,
        has_output=seen.output is not None,
        calls=None if seen.tool_calls is None else len(seen.tool_calls),
        evidence=seen.model_dump(mode="json", include=_CARRIED, exclude_none=True),
        holes=seen.holes,
    ).model_dump(mode="json")


def rest_of(call: ToolCall, exported_arguments: JsonValue) -> Json:
    """What the standard fields of a call cannot say."""
    rest = call.model_dump(mode="json", exclude={"name", "arguments", "result"}, exclude_defaults=True)
    rest = {"ok": None, "duration_ms": None} | rest
    return rest if exported_arguments == call.arguments else rest | {"arguments": call.arguments}


def label_named(value: Any, files: LogFiles) -> Label:
    try:
        return Label(str(value))
    except ValueError as error:
        raise files.error(f"There is no provenance label {str(value)[:60]!r}.", _AGAIN) from error


def apply_stamp(given: Any, attempt: Attempt, log: Recording, files: LogFiles) -> None:
    if (version := dig(given, "schema_version")) not in (1, None):
        raise files.unknown_version("Holdfire's export", version, "version 1")
    try:
        stamp = Stamp.model_validate(given)
    except ValidationError as error:
        detail = error.errors()[0]
        place = ".".join(map(str, detail["loc"])) or "all of it"
        raise files.error(f"Holdfire's part of this export is damaged ({place}: {detail['msg']}).", _AGAIN) from error
    log.labels.add(stamp.provenance)
    log.model_modes.add(stamp.model_mode)
    log.forms.add(stamp.told)
    log.interrupted |= stamp.interrupted or stamp.partial
    if stamp.partial and stamp.run_id not in log.planned:
        log.notes.append(f"Run {one_line(stamp.run_id, 80)} is a rerun of only a part of another.")
    for note in stamp.overrules[-1:]:
        was = f"In run {note.run_id}, {note.by} overruled {note.trial} from {note.graded} to {note.status}"
        log.notes.append(one_line(f"{was}, which does not count when its evidence is graded anew: {note.reason}", 1000))
    log.planned[stamp.run_id] = stamp.trials
    if (trial := (stamp.run_id, stamp.scenario, stamp.agent, stamp.repeat)) in log.exported:
        raise files.error(f"A trial of {stamp.scenario} in run {stamp.run_id} appears twice.", "Remove one.")
    log.exported.add(trial)
    attempt.case, attempt.agent, attempt.repeat = stamp.scenario, stamp.agent, stamp.repeat
    attempt.source, attempt.failure = stamp.source, stamp.failure
    attempt.evidence |= dict.fromkeys(_CARRIED) | {str(key): value for key, value in stamp.evidence.items()}
    attempt.lacks.add(stamp.holes.model_dump(exclude_none=True) if stamp.holes else {})
    if not stamp.has_output:
        attempt.evidence["output"] = None
    if stamp.calls is not None:
        attempt.calls = attempt.calls or []
        if len(attempt.calls) != stamp.calls:
            attempt.lacks.note(f"it has {len(attempt.calls)} of the {stamp.calls} calls that were exported")
