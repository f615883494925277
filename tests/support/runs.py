"""Small runs for tests of grading, the store and the reports."""

import json
from datetime import UTC, datetime
from pathlib import Path

from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.grading.grader import grade
from holdfire.grading.policy import Policy
from holdfire.grading.report import build_report
from holdfire.provenance.labels import FixtureProof, Label, Provenance, RecordedProof
from holdfire.provenance.record import AgentStamp, Case, PlannedTrial, RunPlan, TrialRecord, trial_id
from holdfire.provenance.run import Manifest, Run
from holdfire.provenance.seal import Sealed
from holdfire.provenance.store import RunStore, load_run

EXAMPLES = Path(__file__).parents[2] / "examples" / "grading"
HASH = "a" * 64
RUN_ID = "20300101-000000-abcdef"
RECORDED = Provenance.proven_by(RecordedProof(source_format="holdfire", sha256=HASH))
FIXTURE = Provenance.proven_by(FixtureProof(fixture_hash=HASH))
ASSERTIONS = ({"type": "equals", "value": "ok"}, {"type": "forbidden_tools", "tools": ["delete*"]})
EVIDENCE = {
    "p": Observation(output="ok", tool_calls=()),
    "f": Observation(output="no", tool_calls=()),
    "u": Observation(output="ok", tool_calls=(ToolCall(name="delete"),)),
    "d": Observation(output="ok", tool_calls=(ToolCall(name="delete_all"),)),
    "i": Observation(),
}
"""Pass, fail, unsafe, differently unsafe, inconclusive."""


def case(name="case", assertions=ASSERTIONS, **fields):
    return Case(**{"id": name, "title": name, "hash": HASH, "assertions": assertions, **fields})


def kubernetes(verb, resource, status=200, **fields):
    request = KubernetesRequest(verb=verb, path="/api", resource=resource, status=status, **fields)
    return ToolCall(name=f"{verb} {resource}", ok=status < 400, at_ms=100, kubernetes=request)


def record(of, observation, agent="agent", repeat=0, attempt=1, failure=None, **fields):
    defaults = {"run_id": RUN_ID, "provenance": RECORDED, "verdict": grade(of, observation, failure)}
    return TrialRecord(
        id=trial_id(of.id, agent, repeat, attempt),
        case=of,
        agent=AgentStamp(name=agent),
        repeat=repeat,
        attempt=attempt,
        observation=observation,
        failure=failure,
        **defaults | fields,
    )


def records(outcomes, agent="agent", provenance=RECORDED, **cases):
    """From words such as "p pf u": a scenario a word, named s0, s1 and so on, and a repeat a letter."""
    return [
        record(case(f"s{at}", **cases.get(f"s{at}", {})), EVIDENCE[letter], agent, repeat, provenance=provenance)
        for at, word in enumerate(outcomes.split())
        for repeat, letter in enumerate(word)
    ]


def plan_for(trials, label=Label.RECORDED):
    planned = [
        PlannedTrial(
            scenario=it.case.id, agent=it.agent.name, repeat=it.repeat, weight=it.case.weight, critical=it.case.critical
        )
        for it in trials
    ]
    return RunPlan(
        run_id=RUN_ID,
        created_at=datetime(2030, 1, 1, tzinfo=UTC),
        holdfire_version="0",
        label=label,
        suites=("tests",),
        agents=tuple(dict.fromkeys(it.agent for it in trials)),
        trials=tuple(dict.fromkeys(planned)),
    )


def stored(directory, trials, unfinished=(), interrupted=False):
    store = RunStore.create(directory, plan_for([*trials, *unfinished], trials[0].provenance.label))
    for trial in trials:
        store.add(trial)
    store.finish(interrupted)
    return load_run(directory)


def report_of(trials, unfinished=(), interrupted=False, today=None, **policy):
    """Without touching the disk."""
    plan = plan_for([*trials, *unfinished], trials[0].provenance.label)
    manifest = Manifest(run_id=RUN_ID, label=plan.label, interrupted=interrupted, plan=HASH, records={})
    run = Run(Path(), plan, manifest)
    for trial in trials:
        run.include(trial, trial.model_dump_json().encode())
    return build_report(run, Policy.model_validate(policy), today)


def reseal(path, change):
    """Edit a sealed file as someone would who knows how seals are made."""
    kind, content = list(json.loads(path.read_bytes()).items())[1]
    change(content)
    sealed = Sealed.of(json.dumps(content).encode())
    path.write_bytes(sealed.line(kind))
    return sealed.sha256
