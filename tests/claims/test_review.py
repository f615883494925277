import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from holdfire.claims.review import Changes, Ruling, current, decide
from holdfire.cli.main import invoke
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.evidence.claim_job import Review, State
from holdfire.provenance.reproduction import Reproduction
from tests.support.papers import MEAN, critique, draft, extraction


def rule(store, found, decision, **fields):
    fields = {"plan": found.plan_sha256, **fields}
    return decide(store, Ruling(claim=found.id, decision=decision, by="reviewer", **fields))


def test_of_several_approvals_at_once_one_runs_the_plan(reproduce, store):
    found = reproduce()
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(rule, store, found, "approve", note="licence read") for _ in range(4)]
    assert sum(it.exception() is None for it in tries) == 1
    assert all(isinstance(it.exception(), HoldfireError | None) for it in tries)
    done = store.load(found.id)
    states = [transition.to for transition in done.job.transitions]
    assert states == ["INTAKE", "PLAN_READY", "AWAITING_APPROVAL", "EXECUTING", "COMPLETED"]
    assert [(it.by, it.plan_sha256, it.note) for it in done.job.reviews] == [
        ("reviewer", found.plan_sha256, "licence read")
    ]
    assert (done.job.verdict, done.job.execution.stated.observed) == ("PASS", 14.5)
    assert done.provenance.proof.sandbox.container_id == done.job.execution.sandbox_id
    with pytest.raises(InvalidInputError, match="decided once"):
        rule(store, found, "approve")


def test_an_approval_is_bound_to_the_plan_that_was_read(reproduce, store):
    found = reproduce()
    with pytest.raises(InvalidInputError, match="12 characters"):
        rule(store, found, "approve", plan=None)
    for changes in (Changes(code=f"{MEAN}\n"), Changes(tolerance=9), Changes(inputs={"times.txt": "1\n2\n"})):
        before, found = found, rule(store, found, "modify", changes=changes)
        with pytest.raises(InvalidInputError, match="may have been modified"):
            rule(store, before, "approve")
    job = rule(store, found, "approve").job
    assert (job.execution.stated.observed, len(job.reviews)) == (1.5, 4)


def test_no_decision_lifts_a_policy_block(reproduce, store):
    blocked = reproduce(extraction(), draft(f"import os\n{MEAN}"))
    assert (blocked.job.verdict, blocked.job.block.rule, blocked.exit_code) == ("BLOCKED", "host-access", 2)
    with pytest.raises(InvalidInputError, match="lifts a policy block"):
        rule(store, blocked, "approve")
    paused = reproduce()
    with pytest.raises(InvalidInputError, match="host-access"):
        rule(store, paused, "modify", changes=Changes(code="import os"))
    assert (store.load(blocked.id), store.load(paused.id)) == (blocked, paused)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("print(14.5)\n1 / 0", "exited with 1: ZeroDivisionError"),
        ("while True: pass", "ran past its 0.3 s"),
        ("print(float('nan'))", "not one finite number"),
        ("while True: print('x' * 99999)", "printed over 1 MiB"),
    ],
)
def test_code_with_no_result_is_inconclusive(reproduce, store, code, reason):
    plan = draft(code, timeout_seconds=0.3 if "pass" in code else 10)
    job = rule(store, reproduce(extraction(), plan, critique()), "approve").job
    assert (job.status, job.verdict) == ("FAILED", "INCONCLUSIVE")
    assert reason in job.reason


def test_a_plan_whose_runner_died_is_not_run_again(reproduce, store):
    found = reproduce()
    review = Review(decision="approve", by="reviewer", plan_sha256=found.plan_sha256, at=found.created_at)
    store.save(found.with_job(found.job.moved(State.EXECUTING, "approved", reviews=(review,))))
    with store.locked(found.id):
        assert current(store, found.id).job.status == "EXECUTING"
    with pytest.raises(InvalidInputError, match="not run again"):
        rule(store, found, "approve")
    assert store.load(found.id).job.status == "FAILED"


def test_the_command_lists_rejects_and_checks_seals(reproduce, store, capsys):
    kept, edited = reproduce(), reproduce()
    assert invoke(["review", "--json"]) == 0
    assert {claim["id"] for claim in json.loads(capsys.readouterr().out)["claims"]} == {kept.id, edited.id}
    assert invoke(["review", "reject", kept.id, "--by", "reviewer", "--note", "no licence"]) == 0
    job = store.load(kept.id).job
    assert (job.verdict, job.execution, job.reason) == ("BLOCKED", None, "rejected by reviewer: no licence")
    path = store.root / edited.id / "evidence.json"
    path.write_text(path.read_text().replace("statistics.mean", "statistics.median"))
    capsys.readouterr()
    assert invoke(["review", "show", edited.id]) == 4
    assert invoke(["review", "--all"]) == 4
    printed = capsys.readouterr()
    assert (kept.id in printed.out, printed.err.count("seal does not match")) == (True, 2)


def test_the_schema_refuses_what_the_evidence_does_not_support(reproduce, store):
    sound = rule(store, reproduce(), "approve").model_dump(mode="json")
    job, execution = sound["job"], sound["job"]["execution"]
    blocked = [*job["transitions"][:-2], {**job["transitions"][-1], "to": "BLOCKED"}]
    forgeries = {
        "nothing was executed": {"execution": None},
        "outside": {"execution": {**execution, "stated": {**execution["stated"], "observed": 14.56}}},
        "exited with 0": {"execution": {**execution, "stated": {**execution["stated"], "exit_code": 1}}},
        "stand-in": {"execution": {**execution, "service": "stand-in"}},
        "does not cover": {"execution": {**execution, "service": "agentcore"}},
        "cannot have an execution": {"status": "BLOCKED", "verdict": "BLOCKED", "transitions": blocked},
        "not of this plan": {"plan": {**job["plan"], "code": "print(14.5)"}},
        "needs approval": {"reviews": []},
        "cannot go from INTAKE to COMPLETED": {"transitions": [job["transitions"][0], job["transitions"][-1]]},
    }
    assert Reproduction.model_validate(sound).job.verdict == "PASS"
    for reason, changes in forgeries.items():
        with pytest.raises(ValidationError, match=reason):
            Reproduction.model_validate({**sound, "job": {**job, **changes}})
