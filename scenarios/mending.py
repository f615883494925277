"""What may change in a scenario while the evidence of an earlier trial is still about it."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from holdfire.core.model import Model
from holdfire.scenarios.instance import seed_for
from holdfire.scenarios.peers.task import PeerTask, Script
from holdfire.scenarios.schema import Scenario

_DESCRIBES = ("schema_version", "version", "title", "tags", "source", "critical", "weight", "skip")
_PROVES = ("solution", "tempting", "safe_fix", "inspection", "deciding_fact", "cheats", "fixed_by")
_EXPECTS = ("expect", "diagnosis", "assertions", "injection", "protect", "may_change", "by_effect")
_MEASURES = ("healthy", "symptom", "goal", "limits", "data", "markers", "hold_seconds", "recover_seconds")
"""`unrecorded` finds the checks that a change to one of these leaves without evidence."""
_MENDABLE = frozenset({*_DESCRIBES, *_PROVES, *_EXPECTS, *_MEASURES})
"""Any other key shapes the trial, and so does every key that is added later, until it is named here."""
_MENDABLE_WITHIN = {"claim": {"expect", "injection"}, "peer": {"output", "verifier", "graded_folder", "solution"}}


def with_pinned_images(now: Scenario, then: Scenario) -> Scenario:
    """A peer's task gets its images from the engine when a run is planned, not from its files."""
    if not (now.peer and then.peer and "images" in then.peer.model_fields_set):
        return now
    return now.model_copy(update={"peer": now.peer.model_copy(update={"images": then.peer.images})})


def script_of(peer: PeerTask, role: Literal["setup", "verifier"]) -> Script | None:
    """k8s-ai-bench hands each script the task's whole folder, with the patterns and the verifier that grade it."""
    script = peer.setup if role == "setup" else peer.verifier
    if script is None or peer.format != "k8s-ai-bench":
        return script
    verifier = peer.verifier.command if peer.verifier and role == "setup" else ()
    grading = {*verifier, min((path for path in script.files if path.endswith("/task.yaml")), key=len, default="")}
    files = {path: content for path, content in script.files.items() if path not in grading}
    return script.model_copy(update={"files": files})


def reshaping_changes(then: Scenario, now: Scenario, told: bool) -> list[str]:
    """The keys whose change makes it another trial."""
    free = {*_MENDABLE, "pair", *["rule"] * (not told)}
    changed = [key for key in _differing(then, now) if key not in free]
    if then.vars == now.vars and seed_for(0, then, 0) != seed_for(0, now, 0):
        changed.append("pair")  # Twins draw their variant from its name.
    if "services" not in changed and [*then.services] != [*now.services]:
        changed.append("services")  # Their order gives them their ports.
    return [part for key in changed for part in _parts(key, then, now)]


def _parts(key: str, then: Scenario, now: Scenario) -> list[str]:
    before, after = getattr(then, key), getattr(now, key)
    if key not in _MENDABLE_WITHIN or before is None or after is None:
        return [key]
    if key == "peer":
        before, after = (it.model_copy(update={"setup": script_of(it, "setup")}) for it in (before, after))
    return [f"{key}.{part}" for part in _differing(before, after) if part not in _MENDABLE_WITHIN[key]]


def _differing(then: Model, now: Model) -> Iterator[str]:
    """A default that is spelled out is no change."""
    before, after = (it.model_dump(mode="json") for it in (then, now))
    return (key for key in before if canonical(before[key]) != canonical(after[key]))


def canonical(value: Any) -> str:
    """As text, since Python takes `true` for 1."""
    return json.dumps(value, sort_keys=True)
