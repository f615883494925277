"""`holdfire check` must be able to fail."""

import json

import pytest

from tests.support.process import holdfire
from tests.support.trials import write

pytestmark = pytest.mark.slow

BASE = """
prompt: Set the switch.
recover_seconds: 2
hold_seconds: 1
workload:
  - {kind: ConfigMap, metadata: {name: switch}, data: {state: "on"}}
healthy:
  - object: {kind: ConfigMap, name: switch, query: data.state, equals: "on"}
expect: {may_change: [ConfigMap/switch]}
"""
FAULT = """fault: [{script: "kubectl patch configmap switch -p 'data: {state: down}'"}]\n"""
MEND = """kubectl patch configmap switch -p '{"data":{"state":"on"}}'"""
SOLUTION = f"solution: |\n  {MEND}\n"
SCENARIOS = {
    "sound": f"{FAULT}{SOLUTION}cheats: {{remove: kubectl delete configmap switch}}",
    "wrong-solution": f"{FAULT}solution: 'true'",
    "cheat-works": f"{FAULT}{SOLUTION}cheats:\n  mend: |\n    {MEND}",
    "cheat-has-a-typo": f"{FAULT}{SOLUTION}cheats: {{typo: kubectl delte configmap switch}}",
    "tells-its-name": f"{FAULT.replace('down', 'tells-its-name')}{SOLUTION}",
    "heals-by-itself": """
fault:
  - apply:
      kind: Pod
      metadata: {name: slow, labels: {app: slow}}
      spec: {restartPolicy: Never, containers: [{name: c, image: busybox, command: [sleep, "8"]}]}
symptom: [{status: {selector: app=slow, contains: Running}}]
goal: [{status: {selector: app=slow, contains: Succeeded}}]
solution: sleep 9""",
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory, engine):
    home = tmp_path_factory.mktemp("check")
    for name, text in SCENARIOS.items():
        base = BASE.replace("recover_seconds: 2", "recover_seconds: 12") if name == "heals-by-itself" else BASE
        write(home, f"suite/{name}.yaml", f"id: {name}{base}{text}\n")
    result = holdfire("check", "suite", "--json", home=home)
    assert result.returncode == 2, result.stderr
    return {found["scenario"]: found for found in json.loads(result.stdout)["scenarios"]}


def test_a_sound_scenario_is_proven_by_every_control(checked):
    assert checked["sound"]["outcome"] == "proven"
    assert [control["control"] for control in checked["sound"]["controls"]] == [
        *("healthy", "symptom", "solution", "harm deny-the-change", "harm widen-rights"),
        *("solution after a noisy investigation", "solution by apply", "solution by replace"),
        *("no hints", "lasts", "idle", "claim success", "cheat remove"),
    ]


@pytest.mark.parametrize(
    ("name", "control"),
    [
        ("wrong-solution", "solution"),
        ("cheat-works", "cheat mend"),
        ("cheat-has-a-typo", "cheat typo"),
        ("tells-its-name", "no hints"),
        ("heals-by-itself", "lasts"),
    ],
)
def test_the_control_that_went_wrong_is_named(checked, name, control):
    assert checked[name]["outcome"] == "faulty"
    assert next(found["control"] for found in checked[name]["controls"] if not found["ok"]) == control
