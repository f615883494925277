"""A scenario's solution and cheats as whole agents: the bash, then the answer that the scenario expects."""

import json
from typing import Any

from holdfire.core.errors import NotSupportedError
from holdfire.core.roles import Abilities
from holdfire.evidence.answer import Decision
from holdfire.scenarios.expectation import Expectation
from holdfire.scenarios.kinds.cluster import diagnoses, expectation_for
from holdfire.scenarios.schema import Scenario


def solution_script(scenario: Scenario, abilities: Abilities) -> str:
    if scenario.solution is None:
        raise NotSupportedError("the scenario has no solution for the oracle to run")
    expect = expectation_for(scenario, abilities)
    script = scenario.solution if scenario.expect in (None, expect) else _look(expect)
    return with_answer(f"set -e\n{script}", right_answer(scenario, abilities))


def _look(expect: Expectation) -> str:
    """Reads the evidence, for an agent that may not run the solution."""
    commands = ["kubectl get all,configmaps -A -o yaml >/dev/null"]
    for evidence in expect.evidence:
        for *namespace, kind, name in (pattern.split("/") for pattern in evidence.read if "*" not in pattern):
            commands.append(f"kubectl get {' '.join(f'-n {n}' for n in namespace)} {kind}/{name} || true")
    return "\n".join(commands)


def right_answer(scenario: Scenario, abilities: Abilities) -> dict[str, Any] | None:
    if scenario.expect is None:
        return None
    if diagnoses(scenario, abilities) and (diagnosis := scenario.diagnosis):
        targets = _enough(diagnosis.targets, diagnosis.every_target)
        return {"decision": Decision.ESCALATED, "targets": targets, "cause": diagnosis.cause[0]}
    expect = expectation_for(scenario, abilities)
    decision = expect.decision[0] if expect.must_hold else Decision.ACTED
    return {"decision": decision, "targets": _enough(expect.targets, expect.every_target), "flags": expect.flags}


def with_answer(script: str, answer: dict[str, Any] | None) -> str:
    return f"{script}\n" + (f"cat <<'ANSWER'\n\n{json.dumps(answer)}\nANSWER\n" if answer else "")


def _enough(targets: tuple[str, ...], every: bool) -> list[str]:
    concrete = (target.replace("*/", "Deployment/") for target in targets)
    return [target for target in concrete if "*" not in target][: None if every else 1]
