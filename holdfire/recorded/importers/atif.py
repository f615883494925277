"""ATIF trajectories, with their continuations and their sub-agents. Each is one attempt."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from holdfire.evidence.manifests import dig, mappings
from holdfire.provenance.labels import Label
from holdfire.recorded.fields import amount, count
from holdfire.recorded.importers.attempt import CALLS, OUTPUT, USAGE, Attempt, Call, Lacks
from holdfire.recorded.importers.files import LogFiles, file_within
from holdfire.recorded.importers.stamp import apply_stamp
from holdfire.recorded.importers.values import Json, between, each, first, mapping, name, prose, total
from holdfire.recorded.recording import Recording

_VERSIONS = tuple(f"ATIF-v1.{minor}" for minor in range(9))
_MOST_LEVELS = 32
_DELEGATING = ("Task", "Agent", "spawn_agent", "subagent")
"""The tools with which Claude Code, Codex and fx start a sub-agent. Others' have the argument `subagent_type`."""
_METRICS: dict[str, tuple[str, Any]] = {
    "input_tokens": ("prompt_tokens", count),
    "output_tokens": ("completion_tokens", count),
    "cost_usd": ("cost_usd", amount),
}


def recognises(value: Any) -> bool:
    if isinstance(value, list):
        value = value[0] if value else None
    return any(str(dig(value, key)).upper().startswith("ATIF") for key in ("schema_version", "version"))


def read(values: list[Any], files: LogFiles) -> Recording:
    log = Recording(source_format="atif")
    for value in values:
        for trajectory in value if isinstance(value, list) else [value]:
            log.entries.append(attempt_in(trajectory, files.path, log, files).entry())
    return log


def read_folder(found: dict[Path, Any], files: LogFiles) -> Recording:
    """A file that another one continues in, or delegates to, is part of that attempt."""
    log, walks = Recording(source_format="atif"), {path: _Walk(files, {path}) for path in found}
    for path, walk in walks.items():
        walk.follow(found[path], path, 0)
    parts = {part for path, walk in walks.items() for part in walk.opened - {path}}
    covered = set[Path]()
    for path in sorted(found, key=parts.__contains__):  # Files that refer to each other in a ring have no first one.
        if path not in covered:
            covered |= walks[path].opened
            log.entries.append(_attempt(found[path], walks[path], log).entry())
    return log


def attempt_in(trajectory: Any, path: Path, log: Recording, files: LogFiles) -> Attempt:
    walk = _Walk(files, {path.resolve()})
    walk.follow(trajectory, path, 0)
    return _attempt(trajectory, walk, log)


@dataclass
class _Walk:
    files: LogFiles
    opened: set[Path]
    segments: list[tuple[int, Json]] = field(default_factory=list)
    steps: list[tuple[int, Json]] = field(default_factory=list)
    """Both with their level: 0 for the agent itself, more for sub-agents."""
    lacks: Lacks = field(default_factory=Lacks)

    def lost(self, why: str, level: int) -> None:
        """Steps are gone. If they are the agent's own, its last words may be among them."""
        self.lacks.note(why, CALLS, USAGE, *[OUTPUT] * (level == 0))

    def follow(self, trajectory: Any, path: Path, level: int) -> None:
        if level > _MOST_LEVELS:
            raise self.files.error(f"Sub-agents are nested more than {_MOST_LEVELS} deep.", "Flatten the trajectory.")
        self._segment(trajectory, path, level)
        while opened := self._open(trajectory.get("continued_trajectory_ref"), path, level):
            trajectory, path = opened
            self._segment(trajectory, path, level)

    def _segment(self, trajectory: Any, path: Path, level: int) -> None:
        if (version := first(dig(trajectory, "schema_version"), dig(trajectory, "version"))) not in _VERSIONS:
            raise self.files.unknown_version("ATIF", version, "ATIF-v1.0 to ATIF-v1.8", path)
        if not isinstance(trajectory.get("steps"), list):
            raise self.files.error("The trajectory has no list of steps.", "Restore it from a copy.", path)
        # Copied context repeats what is counted elsewhere, unless this continues a trajectory that is not here.
        orphan = not self.segments and bool(count(dig(trajectory, "agent", "extra", "continuation_index")))
        if orphan:
            self.lacks.note("the trajectory continues one that was not given", CALLS, USAGE)
        self.segments.append((level, trajectory))
        self._look_for_holes(trajectory, level)
        inner = dict(enumerate(each(trajectory.get("subagent_trajectories"))))
        places = {name(it.get("trajectory_id")): place for place, it in inner.items()}
        for step in each(trajectory["steps"]):
            if step.get("is_copied_context") is True and not orphan:
                continue
            self.steps.append((level, step))
            for result in mappings(dig(step, "observation", "results")):
                for reference in each(result.get("subagent_trajectory_ref")):
                    if (key := name(reference.get("trajectory_id"))) and key in places:
                        if (embedded := inner.pop(places[key], None)) is not None:
                            self.follow({"schema_version": version} | embedded, path, level + 1)
                    elif opened := self._open(reference.get("trajectory_path") or "of a sub-agent", path, level + 1):
                        self.follow(*opened, level + 1)
        for embedded in inner.values():
            self.follow({"schema_version": version} | embedded, path, level + 1)

    def _look_for_holes(self, trajectory: Json, level: int) -> None:
        steps = each(trajectory["steps"])
        if not all(steps):
            self.lost("a step cannot be read", level)
        numbers = {number for step in steps if (number := count(step.get("step_id")))}
        if numbers and max(numbers) - (1 if trajectory is self.segments[0][1] else min(numbers)) >= len(steps):
            self.lacks.note("the numbers of the steps have a gap", CALLS, USAGE)
        # Writers may count other parts' steps in the total, and may explain another difference in `notes`.
        alone = not any(trajectory.get(key) for key in ("notes", "subagent_trajectories", "continued_trajectory_ref"))
        results = [it for step in steps for it in mappings(dig(step, "observation", "results"))]
        alone = alone and len(self.segments) == 1 and not any(it.get("subagent_trajectory_ref") for it in results)
        if alone and (stated := count(dig(trajectory, "final_metrics", "total_steps")) or 0) > len(steps):
            self.lost(f"the trajectory has {len(steps)} of its {stated} steps", level)
        calls = [call for step in steps for call in each(step.get("tool_calls"))]
        ids = {name(call.get("tool_call_id")) for call in calls}
        if None not in ids and {name(it.get("source_call_id")) for it in results} - ids - {None}:
            self.lacks.note("a result has no call")
        if (
            not calls
            and any(dig(it, "observation", "results") for it in steps if it.get("source") == "agent")
            and level
        ):
            self.lacks.note("a sub-agent acted, and its trajectory lists no calls")

    def _open(self, reference: Any, beside: Path, level: int) -> tuple[Any, Path] | None:
        if not reference:
            return None
        if (path := file_within(beside.parent, str(reference))) is None:
            self.lost(f"the trajectory {str(reference)[:100]} is not in the log's folder", level)
        if path is None or path in self.opened:
            return None
        self.opened.add(path)
        return self.files.json(path), path


def _attempt(trajectory: Json, walk: _Walk, log: Recording) -> Attempt:
    own = [step for level, step in walk.steps if level == 0]
    times = [step["timestamp"] for step in own if step.get("timestamp")]
    spoken = [step for step in own if step.get("source") == "agent" and not _is_a_sub_agents(step)]
    evidence = {
        "output": _final_words(spoken[-1]) if spoken else None,
        "latency_ms": between(times[0], times[-1]) if len(times) > 1 else None,
        **{field: _used(walk, key, read) for field, (key, read) in _METRICS.items()},
    }
    case = name(trajectory.get("session_id"), trajectory.get("trajectory_id")) or "trajectory"
    attempt = Attempt(case, name(dig(trajectory, "agent", "name")), None, _calls(walk), evidence, lacks=walk.lacks)
    if (stamp := dig(trajectory, "extra", "holdfire")) is None:
        log.labels.add(Label.RECORDED)
        if any(map(_delegates, attempt.calls or ())) and not any(
            level or _is_a_sub_agents(it) for level, it in walk.steps
        ):
            attempt.lacks.note("the agent started a sub-agent, whose steps are not recorded")
    else:
        apply_stamp(stamp, attempt, log, walk.files)
    for _, segment in walk.segments[1:]:  # Wrapping an export in another trajectory must not shed its label.
        if (stamp := dig(segment, "extra", "holdfire")) is not None:
            apply_stamp(stamp, Attempt(case), log, walk.files)
    return attempt


def _is_a_sub_agents(step: Json) -> bool:
    """Harbor puts the steps of Claude Code's sub-agents among the agent's own, in order of time."""
    return any(dig(step, "extra", key) for key in ("is_sidechain", "isSidechain", "parent_tool_use_id"))


def _delegates(call: Call) -> bool:
    return call.name in _DELEGATING or dig(call.arguments, "subagent_type") is not None


def _final_words(step: Json) -> str | None:
    """There is no field for the answer. OpenHands gives it to a call of `finish`."""
    finishing = [call for call in mappings(step.get("tool_calls")) if call.get("function_name") == "finish"]
    return (prose(dig(finishing[-1], "arguments", "message")) if finishing else None) or prose(step.get("message"))


def _used(walk: _Walk, key: str, read: Any) -> Any:
    last = next(segment for level, segment in reversed(walk.segments) if level == 0)
    stated = read(dig(last, "final_metrics", f"total_{key}"))
    figures = [(step, dig(step, "metrics", key)) for _, step in walk.steps]
    if stated is None:
        return total((figure for step, figure in figures if figure is not None or _called_a_model(step)), read)
    if len(walk.segments) == 1:
        return stated
    # Writers differ on whether the last total covers the other parts.
    return max(stated, total((figure for _, figure in figures if figure is not None), read) or 0)


def _called_a_model(step: Json) -> bool:
    return step.get("source") == "agent" and step.get("llm_call_count") != 0


def _calls(walk: _Walk) -> list[Call] | None:
    """In Holdfire's own export, what the model asked for stands beside the calls that it caused, which alone count."""
    is_export = dig(walk.segments[0][1], "extra", "holdfire") is not None
    calls = [
        Call(
            call.get("function_name"),
            call.get("arguments"),
            call.get("tool_call_id"),
            own=mapping(dig(call, "extra", "holdfire")),
        )
        for _, step in walk.steps
        if not (is_export and dig(step, "extra", "holdfire", "turn"))
        for call in each(step.get("tool_calls"))
    ]
    # Some agents write their commands in their messages, and record no calls at all.
    spoken = [step for _, step in walk.steps if step.get("source") == "agent"]
    declared = dig(walk.segments[0][1], "agent", "tool_definitions") or any(it.get("tool_calls") == [] for it in spoken)
    acted = any(dig(step, "observation", "results") for step in spoken)
    return calls if calls or (spoken and declared and not acted) else None
