import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.grading.grader import GRADER_VERSION
from holdfire.grading.report import build_report
from holdfire.grading.verify import verify
from holdfire.provenance.store import RunStore, find_run, load_run, run_directory
from holdfire.reports.write import write_reports
from tests.support.runs import FIXTURE, case, plan_for, record, records, reseal, stored

FAILED = "s1.agent.r0.a1"


def test_records_added_from_many_threads_all_come_back(tmp_path):
    trials = records("pf " * 10)
    store = RunStore.create(tmp_path, plan_for(trials))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(store.add, trials))
    store.finish(interrupted=False)
    run = load_run(tmp_path)
    assert (run.records, list(run.iter_final_records()), run.interrupted) == (trials, trials, False)


def test_a_killed_run_opens_as_interrupted_but_does_not_verify(tmp_path):
    trials = records("p p")
    RunStore.create(tmp_path, plan_for(trials)).add(trials[0])
    (tmp_path / "records" / ".half.tmp").write_text('{"sha')
    run = load_run(tmp_path)
    assert (run.interrupted, run.records, verify(tmp_path).exit_code) == (True, trials[:1], 4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"provenance": FIXTURE}, "fixture-no-exec in a recorded run"),
        ({"run_id": "other"}, "belongs to run other"),
        ({"repeat": 7}, "not among"),
        ({"id": "s0.agent.r0.a1"}, "already stored"),
        ({"id": "../outside"}, "file name"),
    ],
)
def test_the_store_refuses_a_record_that_does_not_belong(tmp_path, change, cause):
    first, second = records("p p")
    store = RunStore.create(tmp_path, plan_for([first, second]))
    store.add(first)
    with pytest.raises(InvalidInputError, match=cause):
        store.add(second.model_copy(update=change))
    assert load_run(tmp_path).records == [first]


def make_pass(record):
    record["verdict"]["status"] = "pass"


def unlist(path):
    reseal(path.parents[1] / "manifest.json", lambda manifest: manifest["records"].pop(FAILED))


@pytest.mark.parametrize(
    ("harm", "problem"),
    [
        (lambda path: path.write_text(path.read_text().replace('"fail"', '"pass"')), "seal does not match"),
        (lambda path: path.write_bytes(path.read_bytes()[:300]), "seal does not match"),
        (lambda path: path.unlink(), "missing"),
        (unlist, "was added"),
        (lambda path: shutil.copy(path, path.with_name("copy.json")), "stored twice"),
        (lambda path: reseal(path, make_pass), "sealed again"),
        (lambda path: reseal(path, lambda it: it["provenance"].update(label="live")), "does not support the label"),
        (lambda path: reseal(path, lambda it: it.update(provenance=FIXTURE.model_dump())), "labelled fixture-no-exec"),
        (lambda path: reseal(path, lambda it: it.update(schema_version=3)), "newer Holdfire"),
    ],
)
def test_damage_is_named_and_the_run_is_not_trusted(tmp_path, harm, problem):
    stored(tmp_path, records("p f"))
    assert verify(tmp_path).exit_code == 0
    harm(tmp_path / "records" / f"{FAILED}.json")
    found = verify(tmp_path)
    assert (found.exit_code, [it.record for it in found.damage]) == (4, [FAILED])
    with pytest.raises(InvalidInputError, match=f"{FAILED}.*{problem}"):
        load_run(tmp_path)


def test_a_plan_that_was_shortened_is_noticed(tmp_path):
    done, owed = records("p p")
    stored(tmp_path, [done], [owed])
    reseal(tmp_path / "plan.json", lambda plan: plan["trials"].pop())
    with pytest.raises(InvalidInputError, match="not the plan"):
        load_run(tmp_path)


@pytest.mark.parametrize(("grader_version", "result"), [(GRADER_VERSION, "damaged"), (0, "drift")])
def test_a_verdict_that_its_evidence_does_not_give(tmp_path, grader_version, result):
    passed, failed = records("p f")
    verdict = passed.verdict.model_copy(update={"grader_version": grader_version})
    stored(tmp_path, [passed, failed.model_copy(update={"verdict": verdict})])
    found = verify(tmp_path)
    assert (found.result, [it.record for it in (*found.damage, *found.drift)]) == (result, [FAILED])


def test_an_edited_report_is_noticed(tmp_path):
    run = stored(tmp_path, records("p f"))
    write_reports(run, build_report(run))
    assert verify(tmp_path).result == "verified"
    (path := tmp_path / "report.json").write_text(path.read_text().replace("NO_GO", "GO_CANDIDATE"))
    assert [it.file for it in verify(tmp_path).damage] == ["report.json"]


def test_finding_runs(tmp_path):
    older, newer = (run_directory(tmp_path, name) for name in ("20300101-000000-ff", "20300101-000000-aa"))
    for directory in (older, newer):
        stored(directory, records("p"))
    references = ("latest", older.name, "20300101-000000-a", str(older), str(older / "manifest.json"))
    assert [find_run(it, tmp_path) for it in references] == [newer, older, newer, older, older]
    for reference, cause in (("2030", "could be any"), ("", "no run"), ("x" * 500, "no run")):
        with pytest.raises(InvalidInputError, match=cause):
            find_run(reference, tmp_path)


def test_two_trials_of_one_name_are_refused_before_anything_is_stored(tmp_path):
    trials = [record(case("a.b"), None, "c"), record(case("a"), None, "b.c")]
    with pytest.raises(InvalidInputError, match=r"both be named a\.b\.c\.r0"):
        RunStore.create(tmp_path / "run", plan_for(trials))
    assert list(tmp_path.iterdir()) == []
