"""Promoting and pruning."""

import shutil
from datetime import UTC, datetime

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.provenance.baselines import Baselines
from holdfire.provenance.labels import Label
from holdfire.provenance.liveness import writing
from holdfire.provenance.places import open_place
from holdfire.provenance.record import ModelUse
from holdfire.provenance.store import RunStore, list_runs, prune_runs
from tests.support.in_process import command
from tests.support.runs import FIXTURE, plan_for, records


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Stores a run in the home, and returns its folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))

    def add(run_id, trials, interrupted=False, **plan):
        planned = plan_for(trials, trials[0].provenance.label).model_copy(update={"run_id": run_id, **plan})
        run = RunStore.create(tmp_path / "runs" / run_id, planned)
        for trial in trials:
            run.add(trial.model_copy(update={"run_id": run_id}))
        if interrupted is not None:
            run.finish(interrupted)
        return run.directory

    return add


@pytest.fixture
def baselines(tmp_path):
    return Baselines(open_place(str(tmp_path / "baselines")))


def test_a_baseline_is_per_agent_and_label_and_outlives_its_run(store, baselines, capsys):
    first = store("1", [*records("p", "a"), *records("p", "b c?")])
    store("2", [*records("f", "a"), *records("p", "b c?")])
    store("3", records("p", "a", FIXTURE))
    store("4", records("p", "c"))
    assert [it["agent"] for it in command(capsys, "promote", "1", "--json")[1]["promoted"]] == ["a", "b c?"]
    code, said = command(capsys, "promote", "2", "--agent", "a")
    assert (code, "in place of 1" in said, "a is NO_GO in this run" in said) == (0, True, True)
    assert "Run 3 is now the fixture-no-exec" in command(capsys, "promote", "latest", "--agent", "a")[1]
    assert [baselines.current(Label.RECORDED, name).run_id for name in ("a", "b c?")] == ["2", "1"]
    assert (baselines.current(Label.LIVE, "a"), baselines.run_ids()) == (None, {"1", "2", "3"})
    shutil.rmtree(first)
    with baselines.evidence(baselines.current(Label.RECORDED, "b c?")) as run:
        assert len(run.records) == 2


def test_runs_that_later_nights_could_not_rely_on_are_refused(store, baselines, capsys):
    store("interrupted", records("p"), interrupted=True)
    store("going", records("p"), interrupted=None)
    store("partial", records("p"), rerun_of="whole", partial=True)
    store("unscored", records("i"))
    store("replayed", [it.model_copy(update={"model": ModelUse(mode="replayed")}) for it in records("p")])
    edited = next((store("edited", records("f")) / "records").iterdir())
    edited.write_text(edited.read_text().replace('"fail"', '"pass"'))
    store("forged", [records("f")[0].model_copy(update={"verdict": records("p")[0].verdict})])
    causes = {"interrupted": "interrupted", "going": "still going", "unscored": "scored", "replayed": "were replayed"}
    for run, cause in {**causes, "partial": "only a part", "edited": "seal", "forged": "its evidence gives"}.items():
        code, said = command(capsys, "promote", run)
        assert (code, cause in said) == (4, True), said
    assert "no agent 'other'" in command(capsys, "promote", "unscored", "--agent", "other")[1]
    assert baselines.run_ids() == set()


@pytest.mark.parametrize("file", ["current/recorded/agent.json", "runs/recorded/1/records/s0.agent.r0.a1.json"])
def test_a_damaged_baseline_is_never_used_and_promoting_again_mends_it(store, baselines, capsys, file):
    def used():
        with baselines.evidence(baselines.current(Label.RECORDED, "agent")) as run:
            return run.plan.run_id

    command(capsys, "promote", store("1", records("p")))
    baselines.place.write(file, baselines.place.read(file).replace(b"agent", b"other"))
    with pytest.raises(InvalidInputError, match="edited or damaged"):
        used()
    command(capsys, "promote", "1")
    assert used() == "1"


def test_only_old_runs_that_came_to_their_end_are_pruned(store, tmp_path):
    for name, interrupted in {"old": False, "kept": False, "going": None, "resumable": True}.items():
        store(name, records("p"), interrupted)
    store("new", records("p"), created_at=datetime(2030, 3, 1, tzinfo=UTC))
    with writing(store("reporting", records("p"))):
        assert list(prune_runs(tmp_path, datetime(2030, 2, 1, tzinfo=UTC), {"kept"})) == ["old"]
    assert {run.name for run in list_runs(tmp_path)} == {"kept", "going", "resumable", "reporting", "new"}
    assert not list(tmp_path.rglob("old"))
