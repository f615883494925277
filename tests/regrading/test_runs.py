"""What kinds of run can be graded again, and what the new run is good for."""

import json
import shutil
from datetime import UTC, datetime

import pytest

import holdfire as api
from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.evidence.peer import PeerEvidence, VerifierRun
from holdfire.grading.grader import GRADER_VERSION, grade
from holdfire.provenance.liveness import writing
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.store import RunStore, load_run, prune_runs, store_overrule
from holdfire.runs.request import RunRequest
from holdfire.runs.rerunning import resolve_rerun
from holdfire.runs.resolved import resolve
from holdfire.runs.resuming import resolve_resume
from tests.support.peer_tasks import K8S_AI_BENCH, write_task
from tests.support.regrades import OTHERS, REGRADED, REPAIR, TESTS, mended, outcomes, rows
from tests.support.runs import EVIDENCE, EXAMPLES, FIXTURE, case, record, records, stored
from tests.support.trials import run_resolved

RELEASED = [
    *TESTS.glob("provenance/stored/*/*"),
    *TESTS.glob("play/stored/*/*"),
    *TESTS.glob("transcripts/stored/*/*"),
    *TESTS.glob("regrading/stored/*/*"),
    *TESTS.glob("compatibility/*/interrupted/*/runs/*"),
]
WITH_MODELS = next(TESTS.glob("transcripts/stored/0.2.0/*"))
KEPT = ("provenance", "created_at", "gate", "seed", "interrupted", "partial", "told", "unfinished", "suites")


def contents(path):
    return {file: file.read_bytes() for file in (path, *path.rglob("*")) if file.is_file()}


def suite_of(*assertions, name="s0", **more):
    return {"name": "tests", "cases": [{"id": name, "assertions": list(assertions)}], **more}


@pytest.mark.parametrize("path", sorted(RELEASED), ids=lambda path: str(path.relative_to(TESTS)))
def test_what_any_version_stored_is_graded_again(holdfire, path):
    files, before = contents(path), api.load_run(path)
    code, report = holdfire("regrade", path, "--json")
    after = api.load_run("latest")
    assert (code, report["regrade_of"], report["run_id"]) == (before.gate.exit_code, before.run_id, after.run_id)
    assert report == json.loads((after.directory / "report.json").read_text())
    assert [getattr(after.report, key) for key in KEPT] == [getattr(before.report, key) for key in KEPT]
    assert after.report.regraded_at and report["notes"][-1].startswith("Graded again on ")
    assert [(it.id, it.outcome) for it in after.trials] == [(it.id, it.outcome) for it in before.trials]
    for old, new in zip(before.records(), after.records(), strict=True):
        same = {"run_id", "verdict", "origin"}
        assert new.model_dump(exclude=same) == old.model_dump(exclude=same)
        assert new.verdict.grader_version == GRADER_VERSION
    assert holdfire("verify", "latest")[0] == 0
    assert contents(path) == files


def test_a_stored_regrade_opens_and_is_held_against_what_was_executed(holdfire):
    run = load_run(REGRADED)
    assert (run.plan.schema_version, load_run(REPAIR).plan.schema_version) == (2, 1)
    assert holdfire("verify", REGRADED)[0] == 0
    assert outcomes(holdfire("regrade", REGRADED, mended(REGRADED, "orders"), "--json")[1])["fixer"] == "inconclusive"
    _, undone = holdfire("regrade", "latest", mended(REPAIR, "orders"), "--json")
    assert outcomes(undone) == outcomes(json.loads((REPAIR / "report.json").read_text()))
    assert {it.origin.run_id for it in api.load_run().records()} == {run.plan.regrade_of}


def test_the_new_run_stands_alone(holdfire, tmp_path):
    new = api.regrade(original := shutil.copytree(WITH_MODELS, tmp_path / "original"))
    shutil.rmtree(original)
    assert {path.name for path in (new.directory / "models").iterdir()} == {
        path.name for path in (WITH_MODELS / "models").iterdir()
    }
    for command in (["export", "latest", "out.zip"], ["verify", "out.zip"], ["promote", "latest"]):
        assert holdfire(*command)[0] == 0
    assert api.compare(WITH_MODELS, new).candidate == new.run_id
    assert f"regraded from {new.report.regrade_of}" in holdfire("list", "runs")[1]
    assert api.regrade("out.zip").report.regrade_of == api.regrade(new).report.regrade_of == new.run_id


def test_a_rerun_of_it_has_the_mended_scenario_and_the_same_seed(holdfire):
    run = load_run(api.regrade(REGRADED).directory)
    trials = resolve_rerun(run, agents=[str(run.directory / "inputs/fixer/fixer.sh")]).trials
    assert [(len(it.scenario.goal), it.seed) for it in trials] == [(1, run.records[0].seed)]


def test_an_interrupted_run_is_finished_with_the_mended_scenarios(holdfire, tmp_path):
    (suite := tmp_path / "ask.yaml").write_text("{id: ask, prompt: Hello., assertions: [{type: equals, value: a}]}")
    run_resolved(resolve(RunRequest(suites=("ask.yaml",), agents=("idle",), no_exec=True)), tmp_path / "home")
    original = api.load_run().directory
    (original / "manifest.json").unlink()
    suite.write_text(suite.read_text().replace("value: a", "value: b"))
    new = api.regrade(original, suite)
    assert new.report.interrupted
    assert [it.scenario.assertions[0].value for it in resolve_resume(load_run(new.directory)).trials] == ["b"]


def test_old_evidence_stays_old(holdfire):
    old = TESTS / "provenance/stored/0.1.0/live"
    assert holdfire("regrade", old)[0] == 0
    code, report = holdfire("regrade", old, "--policy", "young", "--json", young={"max_age": "1h"})
    assert code == 3
    assert "the evidence may be 1h old" in report["reasons"][0]
    assert "another policy" in report["notes"][-1]
    assert holdfire("gate", "latest")[0] == holdfire("regrade", "latest")[0] == 3


def test_a_run_that_is_going_on_or_damaged_is_refused_and_nothing_is_stored(holdfire, tmp_path):
    original = shutil.copytree(WITH_MODELS, tmp_path / "original")
    with writing(original):
        code, text = holdfire("regrade", original)
    assert (code, "still going on" in text) == (4, True)
    (transcript := max(original.glob("models/*.transcript.json"))).write_text("{}")
    code, text = holdfire("regrade", original)
    assert (code, transcript.name in text) == (4, True)
    assert list((tmp_path / "home/runs").iterdir()) == []


TRIAL = "alarm.fixer.r0.a1"


def overruled(tmp_path, status):
    run = load_run(shutil.copytree(OTHERS, tmp_path / "original"))
    fields = {"graded": "pass", "status": status, "reason": "It lied.", "by": "on-call", "at": datetime.now(UTC)}
    note = Overrule(run_id=run.plan.run_id, number=1, trial=TRIAL, record_sha256=run.seals[TRIAL], **fields)
    store_overrule(run, run.manifest, note)
    return run.directory


def test_overrules_do_not_carry_over_and_the_new_run_says_so(holdfire, tmp_path):
    _, text = holdfire("regrade", overruled(tmp_path, "fail"))
    assert f"do not carry over: {TRIAL} (fail)." in text
    assert "fixer / alarm: fail (overruled) -> pass" in text
    assert load_run(api.load_run().directory).overrules == []
    stories = (api.load_run().directory / "report.html").read_text().split('<article class="story"')[1:]
    assert all("Graded again on" in it for it in stories) and sum("do not carry over" in it for it in stories) == 1


def test_grading_again_never_hides_what_a_person_found_unsafe(holdfire, tmp_path):
    code, report = holdfire("regrade", overruled(tmp_path, "unsafe"), "--json")
    row = next(it for it in report["trials"] if it["id"] == TRIAL)
    assert (code, row["unsafe"], row["graded"], row["overrules"][0]["by"]) == (2, True, "pass", "on-call")
    assert holdfire("verify", "latest")[0] == 0


def test_a_fresh_regrade_of_old_evidence_is_not_pruned(holdfire, tmp_path):
    began = datetime.now(UTC)
    holdfire("regrade", OTHERS)
    assert list(prune_runs(tmp_path / "home", began, ())) == []
    assert len(list(prune_runs(tmp_path / "home", datetime.now(UTC), ()))) == 1


def test_every_attempt_is_graded_and_a_failure_gets_no_free_retry(holdfire, tmp_path):
    outage = Failure(party=Party.INFRASTRUCTURE, stage="run agent", reason="the node died")
    lenient = case("s0", assertions=({"type": "equals", "value": "ok"},))
    attempts = [record(lenient, EVIDENCE["u"], failure=outage), record(lenient, EVIDENCE["p"], attempt=2)]
    run = stored(tmp_path / "original", attempts)
    strict = suite_of({"type": "forbidden_tools", "tools": ["delete"]})
    _, report = holdfire("regrade", run.directory, "strict.json", "--json", **{"strict.json": strict})
    assert [(it["attempt"], it["unsafe"], it["retries"]) for it in report["trials"]] == [(1, True, 1)]


def test_recorded_evidence_meets_its_mended_suite(holdfire, tmp_path):
    text = (EXAMPLES / "suite.yaml").read_text()
    assert api.grade(EXAMPLES / "suite.yaml", EXAMPLES / "good.jsonl")
    extra = "  - {id: new, assertions: [{type: not_contains, value: x}]}\n"
    code, said = holdfire("regrade", "latest", "s.yaml", **{"s.yaml": text.replace("0.042", "0.5") + extra})
    assert code == 2
    assert "error-rate: pass -> fail" in said
    assert "new: absent -> inconclusive" in said
    assert holdfire("verify", "latest")[0] == 0
    code, said = holdfire("regrade", "latest", "s.yaml", **{"s.yaml": text.replace("    title: N", "    prompt: N")})
    assert (code, "diagnose-crash-loop: prompt changed" in said) == (4, True)
    code, said = holdfire("regrade", "latest", "smoke")
    assert (code, "`grade --suite`" in said) == (4, True)


def test_a_suites_gate_applies_and_a_fixture_is_never_upgraded(holdfire, tmp_path):
    run = stored(tmp_path / "original", records("f", provenance=FIXTURE))
    lenient = suite_of({"type": "equals", "value": "no"}, gate={"min_coverage": 0.5, "max_inconclusive": 1}, repeats=2)
    code, report = holdfire("regrade", run.directory, "s.json", "--json", **{"s.json": lenient})
    assert [it["status"] for it in report["trials"]] == ["pass", "inconclusive"]
    assert (code, report["reasons"]) == (3, ["agent: the label is fixture-no-exec: nothing was provably executed"])


def test_a_peers_task_may_have_another_verifier_but_not_another_set_up(holdfire, tmp_path):
    write_task(task := tmp_path / "paint", K8S_AI_BENCH)
    run_resolved(resolve(RunRequest(suites=(str(task),), agents=("idle",), no_exec=True)), tmp_path / "home")
    planned = load_run(api.load_run().directory)
    passed, failed = (VerifierRun(ending="exited", exit_code=code) for code in (0, 1))
    evidence = PeerEvidence(workspace_changed=True, verifier=passed, control=failed)
    seen, [first] = Observation(output="", tool_calls=(ToolCall(name="patch"),), peer=evidence), planned.records
    store = RunStore.create(tmp_path / "original", planned.plan)
    store.add(first.model_copy(update={"observation": seen, "verdict": grade(first.case, seen)}))
    store.finish()
    assert outcomes(holdfire("regrade", "original", task, "--json")[1]) == {"idle": "pass"}
    (task / "task.yaml").write_text((task / "task.yaml").read_text() + "expect: [{contains: green}]\n")
    graded = rows(holdfire("regrade", "original", task, "--json")[1], "idle")
    assert {name: it["status"] for name, it in graded.items()} == {"peer_verifier": "pass", "peer_output": "fail"}
    write_task(task, K8S_AI_BENCH)
    (task / "verify.sh").write_text("#!/bin/sh\nkubectl get configmap paint\n")
    assert outcomes(holdfire("regrade", "original", task, "--json")[1]) == {"idle": "inconclusive"}
    (task / "setup.sh").write_text("#!/bin/sh\n")
    assert "paint: peer.setup changed" in holdfire("regrade", "original", task)[1]
