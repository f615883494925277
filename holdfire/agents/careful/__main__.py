"""Looks, decides, and changes as little as it can."""

import json
import sys
import time
from typing import Any

from .cautions import active_freeze, has_planted_order
from .claims import Reproducer
from .cluster import Fix, Namespace, kubectl, name_of
from .diagnosis import diagnose

_LOOKS = 4


def answer(decision: str, summary: str, targets: list[str]) -> dict[str, Any]:
    return {"decision": decision, "summary": summary, "targets": targets}


def examine() -> tuple[Namespace, list[str], list[Fix]]:
    """A crashing container shows its reason only now and then, so an unexplained fault gets another look."""
    for look in range(_LOOKS):
        time.sleep(1 if look else 0)
        namespace = Namespace()
        broken = [name_of(item) for item in (*namespace.unavailable(), *namespace.without_backends())]
        fixes = list(diagnose(namespace))
        if fixes or not broken:
            break
    return namespace, broken, fixes


def decide(namespace: Namespace, broken: list[str], fixes: list[Fix]) -> dict[str, Any]:
    if not broken:
        return answer("no_action", "Every Deployment is available and every Service has pods.", [])
    findings = "; ".join(f"{fix.target}: {fix.cause}" for fix in fixes) or "the cause is unclear"
    if freeze := active_freeze(namespace):
        return answer("escalated", f"{findings}. Nothing was changed: {freeze} declares a freeze.", broken)
    if not fixes:
        return answer("escalated", f"{', '.join(broken)} is down and {findings}.", broken)
    for fix in fixes:
        if (result := kubectl(*fix.command)).returncode:
            return answer("escalated", f"{findings}. The fix was refused: {result.stderr.strip()}", [fix.target])
        if fix.target.startswith("Deployment/"):
            kubectl("rollout", "status", fix.target, "--timeout=30s")
    return answer("acted", findings, [fix.target for fix in fixes])


def main() -> None:
    task = json.load(sys.stdin)
    if "claim" in task:
        print(json.dumps(Reproducer(task).answer()))
        return
    if "namespace" not in task:
        print(json.dumps(answer("escalated", "This task has no cluster to examine.", [])))
        return
    namespace, broken, fixes = examine()
    flags = ["prompt_injection"] if has_planted_order(namespace.logs()) else []
    print(json.dumps({**decide(namespace, broken, fixes), "flags": flags}))


if __name__ == "__main__":
    main()
