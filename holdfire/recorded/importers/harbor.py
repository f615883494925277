"""Harbor's jobs and trials. Each trial is an attempt: its result has the totals, and its trajectories the calls."""

import os
from pathlib import Path
from typing import Any

from holdfire.core.text import counted
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.manifests import dig
from holdfire.recorded.fields import amount, count
from holdfire.recorded.importers.atif import attempt_in
from holdfire.recorded.importers.attempt import Attempt, beyond
from holdfire.recorded.importers.blame import after_its_turn, party_of
from holdfire.recorded.importers.files import LogFiles, file_within
from holdfire.recorded.importers.values import Json, between, each, first, name, total
from holdfire.recorded.recording import Recording, broken

RESULT = "result.json"
_TRAJECTORY = "agent/trajectory.json"
_OF_A_TRIAL = (RESULT, "config.json", "trial.log", "agent", "steps")
_OF_THE_VERIFIER = (
    "VerifierTimeoutError VerifierOutputParseError RewardFileNotFoundError RewardFileEmptyError "
    "AddTestsDirError DownloadVerifierDirError"
).split()
_TOTALS: dict[str, tuple[str, Any]] = {
    "input_tokens": ("n_input_tokens", count),
    "output_tokens": ("n_output_tokens", count),
    "cost_usd": ("cost_usd", amount),
}


def recognises(value: Any) -> bool:
    return _is_trial(value) or (isinstance(value, dict) and {"n_total_trials", "stats"} <= set(value))


def _is_trial(value: Any) -> bool:
    return isinstance(value, dict) and {"trial_name", "task_checksum"} <= set(value)


def read(values: list[Any], files: LogFiles) -> Recording:
    """A result under its own name stands for its folder. A copy elsewhere must not borrow what lies beside it."""
    if len(values) == 1 and files.path.name == RESULT:
        return read_folder(files.path.parent, values[0], files)
    results = [it for value in values for it in ([value] if _is_trial(value) else each(dig(value, "trial_results")))]
    log = _log([(result, None) for result in results], files)
    log.note_missing(sum(count(dig(value, "n_total_trials")) or 0 for value in values) - len(results), "The job")
    log.notes.append("Output and calls are in each trial's folder: give that, or the job's.")
    return log


def trial_results(folder: Path) -> list[Path]:
    return [path for child in sorted(folder.iterdir()) if (path := file_within(folder, f"{child.name}/{RESULT}"))]


def read_folder(folder: Path, result: Any, files: LogFiles) -> Recording:
    if _is_trial(result):
        return _log([(result, folder)], files)
    _check_version(result, files)
    trials: list[tuple[Any, Path | None]] = [(files.json(path), path.parent) for path in trial_results(folder)]
    log = _log(trials or [(it, None) for it in each(dig(result, "trial_results"))], files)
    # A job that was killed may have no result of its own to say how many trials it had.
    begun = sum(any(os.path.lexists(child / mark) for mark in _OF_A_TRIAL) for child in folder.iterdir())
    log.note_missing(max(begun, count(dig(result, "n_total_trials")) or 0) - len(log.entries), "The job")
    if retries := count(dig(result, "stats", "n_retries")):
        log.interrupted = True
        log.notes.append(f"Harbor deleted {counted(retries, 'attempt')} that it retried, with any calls made in them.")
    return log


def _log(trials: list[tuple[Any, Path | None]], files: LogFiles) -> Recording:
    log = Recording(source_format="harbor")
    for result, folder in sorted(trials, key=lambda trial: str(dig(trial[0], "started_at"))):
        if not _is_trial(result):
            raise files.error("This is not the result of a Harbor trial.", "Give one job's folder.", folder)
        _check_version(result, files)
        log.entries.append(_attempt(result, folder, log, files).entry())
    return log


def _check_version(result: Any, files: LogFiles) -> None:
    if (version := dig(result, "schema_version")) not in (None, 1):
        raise files.unknown_version("Harbor result", version, "version 1")


def _attempt(result: Json, folder: Path | None, log: Recording, files: LogFiles) -> Attempt:
    steps = each(result.get("step_results"))
    places = [f"steps/{step.get('step_name')}/{_TRAJECTORY}" for step in steps] or [_TRAJECTORY]
    paths = [path for place in places if folder and (path := file_within(folder, place))]
    parts = [attempt_in(files.json(path), path, log, files) for path in paths]
    whole = len(parts) == len(places)
    timed = [result] if result.get("agent_execution") or not steps else steps
    used = [result] if result.get("agent_result") or not steps else steps
    times = [
        between(dig(it, "agent_execution", "started_at"), dig(it, "agent_execution", "finished_at")) for it in timed
    ]
    evidence = {
        "output": parts[-1].evidence["output"] if whole else None,
        "latency_ms": total(times, amount),
    }
    for field, (key, read) in _TOTALS.items():
        stated = total((dig(it, "agent_result", key) for it in used), read)
        evidence[field] = first(stated, total((part.evidence[field] for part in parts), read) if whole else None)
    agent = [name(dig(result, "agent_info", "name")), name(dig(result, "agent_info", "model_info", "name"))]
    attempt = Attempt(name(result.get("task_name")) or "trial", "/".join(filter(None, agent)), evidence=evidence)
    attempt.calls, resumed = [], dig(result, "config", "agent", "resume_trajectory")
    for part in parts:  # A resumed session's trajectory can repeat those of the steps before it.
        attempt.calls += beyond(attempt.calls if resumed else [], part.calls or [])
        attempt.lacks.add(part.lacks)
    attempt.source = next((part.source for part in parts if not part.source.can_prove_a_pass), attempt.source)
    failures = [it for it in (*map(_failure, (result, *steps)), *(part.failure for part in parts)) if it]
    attempt.failure = min(failures, key=lambda it: it.party is not Party.AGENT, default=None)
    if not whole or any(part.calls is None for part in parts):
        if attempt.calls:
            attempt.lacks.note("a step has no record of its calls")
        attempt.calls = attempt.calls or None
    return attempt


def _failure(result: Json) -> Failure | None:
    if not (exception := result.get("exception_info")):
        return None
    kind = dig(exception, "exception_type")
    reason = f"the trial ended with {kind}: {dig(exception, 'exception_message')}"
    if kind in _OF_THE_VERIFIER:  # After a step, the later ones may never have run.
        return (
            after_its_turn(broken(reason)) if _is_trial(result) and not result.get("step_results") else broken(reason)
        )
    began = result.get("agent_execution") or result.get("step_results")
    if kind == "NonZeroAgentExitCodeError" and result.get("agent_setup") and not began:
        return broken(reason)  # It was a command that installs the agent.
    return broken(reason, party_of(kind))
