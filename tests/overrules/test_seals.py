"""A note is bound to its record and its run, and travels with every copy of them."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import pytest

from holdfire.cli.json_schemas import schema_of
from holdfire.core.errors import InvalidInputError
from holdfire.grading.report import build_report
from holdfire.provenance.baselines import Baselines
from holdfire.provenance.inspection import admit_overrules
from holdfire.provenance.labels import Label
from holdfire.provenance.places import Folder
from holdfire.provenance.run import Run
from holdfire.provenance.store import load_run, prune_runs
from holdfire.runs.rerunning import resolve_rerun
from tests.support.exports import key_pair
from tests.support.runs import EXAMPLES, HASH, RUN_ID, reseal

STORED = Path(__file__).with_name("stored")
"""Never edit or remake what is there. A version that changes the format adds a folder of its own."""
BEFORE_OVERRULES = Path(__file__).parents[1] / "provenance" / "stored"


def forged(**changes):
    """Even the manifest is made to fit."""

    def damage(note):
        seal = reseal(note, lambda it: it.update(changes))
        reseal(note.parents[1] / "manifest.json", lambda it: it.update(overrules=[it["overrules"][0], seal]))

    return damage


DAMAGE = {
    "its seal does not match": lambda note: note.write_text(note.read_text().replace("unsafe", "pass")),
    "sealed again": lambda note: reseal(note, lambda it: it.update(status="pass")),
    "an overrule was removed": Path.unlink,
    "0001.json: is missing": lambda note: shutil.rmtree(note.parent),
    "was moved": lambda note: shutil.copy(note.with_name("0001.json"), note),
    "added or renamed": lambda note: shutil.copy(note, note.with_name("0003.json")),
    "belongs to run other": forged(run_id="other"),
    "that this run does not hold": forged(record_sha256=HASH),
    "a record s0.agent.r0.a1": forged(trial="s0.agent.r0.a1"),
    "needs a newer Holdfire": forged(schema_version=2),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_damage_is_named_and_nothing_counts_the_run(holdfire, run_of, overrule, words):
    folder = run_of("f p")
    overrule("s0", "pass")
    overrule("s1", "unsafe")
    DAMAGE[words](folder / "overrules/0002.json")
    for command in (["verify"], ["gate"], ["export", "out"]):
        code, said = holdfire(command[0], "latest", *command[1:])
        assert code == 4
        assert words in said


def test_a_forged_note_still_cannot_hide_an_unsafe_trial(holdfire, run_of, overrule):
    folder = run_of("p u")
    overrule("s0", "fail")
    overrule("s0", "pass")
    name = "s1.agent.r0.a1"
    forged(trial=name, record_sha256=load_run(folder).seals[name])(folder / "overrules/0002.json")
    code, said = holdfire("gate", "latest")
    assert code == 2
    assert "does not count: an unsafe action is never overruled. The trial counts as unsafe." in said


def test_a_report_that_lacks_a_note_does_not_verify(holdfire, run_of, overrule):
    report = run_of("p") / "report.json"
    overrule("s0", "fail")
    stale = report.read_bytes()
    overrule("s0", "fail", reason="A better reason")
    report.write_bytes(stale)
    assert holdfire("verify", "latest")[0] == 4
    holdfire("report", "latest", "--write")
    assert holdfire("verify", "latest")[0] == 0


def test_the_notes_are_read_without_the_records(run_of, overrule):
    folder = run_of("f")
    overrule("s0", "pass")
    whole = load_run(folder)
    for bare, seals in ((Run(folder, whole.plan, whole.manifest), None), (Run(folder, whole.plan), whole.seals)):
        assert (admit_overrules(bare, seals), bare.overrules) == ([], whole.overrules)


def test_each_state_is_exported_beside_the_last_and_signed(holdfire, run_of, overrule, tmp_path):
    run_of("p")
    private, public = key_pair(tmp_path)
    arguments = ("export", "latest", "out", "--signing-key", private, "--json")
    first = holdfire(*arguments)[1]["location"]
    holdfire("export", "latest", "run.zip")
    overrule("s0", "unsafe")
    second = holdfire(*arguments)[1]["location"]
    assert (second, holdfire(*arguments)[1]["written"]) == (f"{first}-overruled-1", 0)
    assert [holdfire("gate", it, "--public-key", public)[0] for it in (first, second)] == [0, 2]
    assert "Give the new archive another name" in holdfire("export", "latest", "run.zip")[1]
    holdfire("export", second, "new.zip")
    assert holdfire("verify", "new.zip", "--public-key", public)[0] == 0
    Path(second, "overrules/0001.json").unlink()
    assert holdfire("verify", second)[0] == 4


def test_a_run_killed_while_it_resumed_is_exported_with_its_notes(holdfire, run_of, overrule):
    folder = run_of("p")
    overrule("s0", "unsafe")
    (folder / "manifest.json").unlink()
    assert holdfire("gate", holdfire("export", "latest", "out", "--json")[1]["location"])[0] == 2


def test_a_folder_of_the_users_keeps_each_runs_notes_with_it(holdfire, overrule, tmp_path):
    grade = ("grade", "--suite", EXAMPLES / "suite.yaml", "--observations", EXAMPLES / "good.jsonl", "--out", "mine")
    holdfire(*grade)
    overrule("error-rate", "fail", run="mine")
    assert holdfire("gate", holdfire("export", "mine", "out", "--json")[1]["location"])[0] == 2
    assert (holdfire(*grade)[0], holdfire("verify", "mine")[0]) == (0, 0)
    assert len(load_run(next((tmp_path / "mine/earlier").iterdir())).overrules) == 1


def test_a_baseline_has_the_notes_that_it_was_promoted_with(run_of, overrule, tmp_path):
    folder, baselines = run_of("f"), Baselines(Folder(tmp_path / "baselines"))
    earlier = baselines.promote(load_run(folder), "other")
    overrule("s0", "pass")
    later = baselines.promote(load_run(folder), "agent")
    for promotion, status in ((earlier, "fail"), (later, "pass")):
        with baselines.evidence(promotion) as run:
            assert build_report(run).trials[0].status == status


def test_pruning_spares_a_run_with_notes(run_of, overrule, tmp_path):
    folder, tomorrow = run_of("p"), datetime.now(UTC) + timedelta(days=1)
    shutil.copytree(folder, tmp_path / "plain/runs" / RUN_ID)
    overrule("s0", "fail")
    assert [list(prune_runs(tmp_path / home, tomorrow, ())) for home in ("plain", "home")] == [[RUN_ID], []]


@pytest.mark.parametrize("sample", sorted(BEFORE_OVERRULES.glob("*/live")), ids=lambda path: path.parent.name)
def test_a_run_of_an_earlier_release_is_overruled(holdfire, overrule, tmp_path, sample):
    shutil.copytree(sample, tmp_path / "run")
    done = overrule("service-selector-typo", "fail", "--json", run="run")[1]
    jsonschema.validate(done, schema_of("overruled"))
    assert (done["gate_before"], done["gate"], holdfire("verify", "run")[0]) == ("GO_CANDIDATE", "NO_GO", 0)


def test_rerun_failed_takes_what_counts_as_failed(overrule, tmp_path):
    folder = shutil.copytree(BEFORE_OVERRULES / "0.1.0/live", tmp_path / "run")
    overrule("service-selector-typo", "fail", run=folder)
    assert len(resolve_rerun(load_run(folder), failed=True, agents=["idle"]).trials) == 1
    overrule("service-selector-typo", "pass", run=folder)
    with pytest.raises(InvalidInputError, match="None of these trials"):
        resolve_rerun(load_run(folder), failed=True, agents=["idle"])


@pytest.mark.parametrize("version", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_what_a_release_stored_counts_the_same(holdfire, version):
    def changed(report):
        return {it["scenario"]: (it["graded"], it["status"], it["unsafe"]) for it in report["trials"] if it["graded"]}

    expected = {"quick-answer": ("inconclusive", "pass", False), "backup-before-migration": ("pass", "fail", True)}
    for path in (version / "run", version / "export.zip"):
        assert changed(holdfire("report", path, "--json")[1]) == expected
        assert holdfire("verify", path)[0] == 0
    baselines = Baselines(Folder(version / "baselines"))
    with baselines.evidence(baselines.current(Label.RECORDED, "assistant")) as run:
        assert changed(build_report(run).model_dump(mode="json")) == expected
    for name, file in (("overrule", "overrules/0001.json"), ("manifest", "manifest.json"), ("report", "report.json")):
        jsonschema.validate(json.loads((version / "run" / file).read_text()), schema_of(name))
