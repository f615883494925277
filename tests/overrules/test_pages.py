"""What an overrule does to nights and baselines, as the viewer and the stored pages show them."""

import shutil

import pytest

from holdfire.nightly.report import write_night
from holdfire.provenance.baselines import Baselines
from holdfire.provenance.places import Folder
from holdfire.provenance.store import RunStore, load_run
from holdfire.viewer import pages
from holdfire.viewer.catalogue import Catalogue
from tests.support.nights import agent_night, night_of
from tests.support.runs import RUN_ID, plan_for, records


@pytest.fixture
def home(holdfire, tmp_path):
    """With one passing run, which was part of a night."""
    night, trials = night_of(0, agent_night("p p")), records("p p")
    store = RunStore.create(tmp_path / "home/runs" / RUN_ID, plan_for(trials).model_copy(update={"night": night.id}))
    store.add_batch(trials)
    store.finish()
    write_night(night)
    return tmp_path / "home"


def test_a_night_counts_a_later_overrule_and_says_what_it_found_itself(home, overrule):
    (folder,) = (home / "nights").iterdir()
    account = (folder / "night.json").read_bytes()
    assert overrule("s1", "unsafe")[0] == 0
    for page in (pages.night_page(home, folder.name), (folder / "report.html").read_text()):
        assert '<h1 id="gate">NO_GO</h1>' in page and "The night itself found: REVIEW, 2/2 passed, 0 unsafe" in page
    assert "overruled since, from REVIEW" in pages.history_page(home) and "NO_GO</span>" in pages.history_page(home)
    assert (folder / "night.json").read_bytes() == account


def test_a_baseline_is_shown_as_it_was_promoted(home, overrule):
    def outcome(as_promoted):
        return pages.story(Catalogue(home), RUN_ID, "s1", "agent", 0, as_promoted).split('"pill ')[1][:4]

    overrule("s0", "fail")
    Baselines(Folder(home / "baselines")).promote(load_run(home / "runs" / RUN_ID), "agent")
    overrule("s1", "fail")
    assert (outcome(as_promoted=False), outcome(as_promoted=True)) == ("fail", "pass")
    shutil.rmtree(home / "runs")
    assert outcome(as_promoted=False) == "pass"


def test_an_observation_that_holds_nothing_cannot_be_overruled_to_pass(holdfire, overrule):
    files = {"suite.json": {"name": "n", "cases": [{"id": "c", "assertions": [{"type": "contains", "value": "ok"}]}]}}
    files |= {"seen.jsonl": {"id": "c", "failure": "never started"}}
    holdfire("grade", "--suite", "suite.json", "--observations", "seen.jsonl", **files)
    code, said = overrule("c", "pass")
    assert code == 4 and "left no observed evidence" in said
