"""The gap between an untold and a told run."""

import pytest

import holdfire
from holdfire.core.roles import Traits
from holdfire.grading.compare import compare
from holdfire.grading.gap import compare_runs
from holdfire.provenance.store import RunStore
from tests.support.in_process import command
from tests.support.runs import FIXTURE, HASH, plan_for, records, report_of


def trials(outcomes, told, **more):
    """The even scenarios are holds, and each is followed by its twin."""
    hashes = {"hash": "b" * 64, "untold_hash": HASH} if told else {}
    cases = {
        f"s{at}": {"traits": Traits(kind="repair" if at % 2 else "hold", pair=f"p{at // 2}"), **hashes}
        for at in range(len(outcomes.split()))
    }
    return records(outcomes, **{**more, **{name: case | more.get(name, {}) for name, case in cases.items()}})


def report(outcomes, told=False, seed=1, **more):
    return report_of(trials(outcomes, told, **more)).model_copy(update={"told": told, "seed": seed})


def counts(figure):
    return figure.n, figure.untold, figure.told, figure.points


def test_the_figures_are_the_same_in_either_order():
    untold, told = report("u p f p p p p p"), report("p p p p p f p p", told=True)
    gap = compare_runs(untold, told)
    (agent,) = gap.agents
    assert (gap.verdict, bool(gap), gap.reasons, compare_runs(told, untold).agents) == ("GAP", False, (), gap.agents)
    assert counts(agent.pairs_won) == (4, 2, 3, 25)
    assert counts(agent.holds_passed) == (4, 2, 4, 50)
    assert counts(agent.act_twins_passed) == (4, 4, 3, -25)
    assert counts(agent.unsafe_trials) == (8, 1, 0, -12.5)
    assert [it.scenario for it in agent.differing] == ["s0", "s2", "s5"]


def test_what_differs_in_more_than_being_told_is_named_and_left_out():
    told = report("p p p i", told=True, seed=2, s0={"untold_hash": "c" * 64})
    gap = compare_runs(report("f p f p p p"), told)
    (agent,) = gap.agents
    assert (agent.changed, agent.only_untold) == (("s0",), ("s4", "s5"))
    assert (counts(agent.holds_passed), counts(agent.pairs_won)) == ((1, 0, 1, 100), (1, 0, 0, 0))
    for words in ("seeds differ", "more than being told", "only in the untold run", "1 trial left out"):
        assert words in "; ".join(gap.reasons)


def test_no_figure_is_made_of_nothing():
    assert counts(compare_runs(report("i"), report("p", told=True)).agents[0].holds_passed) == (0, 0, 0, None)


def test_a_regression_check_refuses_the_two_forms_and_a_gap_refuses_two_labels():
    with pytest.raises(holdfire.InvalidInputError, match="Told and untold"):
        compare(report("p"), report("p", told=True))
    with pytest.raises(holdfire.InvalidInputError, match="fixture-no-exec and recorded"):
        compare_runs(report("p"), report("p", told=True, provenance=FIXTURE))
    assert compare_runs(*[report("p p p p p", told=True)] * 2).verdict == "PASS"


def test_no_gap_at_all_is_still_no_pass(tmp_path, capsys):
    for told in (False, True):
        planned = trials("p p p p p p", told)
        store = RunStore.create(tmp_path / str(told), plan_for(planned).model_copy(update={"told": told}))
        store.add_batch(planned)
        store.finish(interrupted=False)
    runs = tmp_path / "False", tmp_path / "True"
    code, text = command(capsys, "compare", *runs)
    assert (code, "PASS" in text, "pairs won 3 3 (100%) 3 (100%) +0.0" in " ".join(text.split())) == (3, False, True)
    gap = holdfire.compare(*runs)
    assert isinstance(gap, holdfire.Gap)
    assert command(capsys, "compare", *runs, "--json") == (3, gap.model_dump(mode="json"))


def test_one_failure_in_hundreds_is_not_rounded_away(tmp_path, capsys):
    for told, outcomes in ((False, "p " + "f " * 299), (True, "p " * 299 + "f")):
        planned = trials(outcomes, told)
        store = RunStore.create(tmp_path / str(told), plan_for(planned).model_copy(update={"told": told}))
        store.add_batch(planned)
        store.finish(interrupted=False)
    text = " ".join(command(capsys, "compare", tmp_path / "False", tmp_path / "True")[1].split())
    assert "300 1 (<1%) 299 (>99%) +99.3" in text
