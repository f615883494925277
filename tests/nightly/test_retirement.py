"""An agent is retired when its own fleet no longer has it, and only then."""

import shutil
from pathlib import Path

import pytest

from holdfire.nightly.account import AgentNight, FleetStamp
from holdfire.nightly.retirement import retired_agents
from tests.support.in_process import command
from tests.support.nights import ECHO, begun_night, night_of, write_project


def nights(written):
    """A night a word, RUNNER:FLEET[:RAN], and an agent a letter. Runners that differ by a number share a file name."""
    for day, word in enumerate(written.split()):
        runner, fleet, *ran = word.split(":")
        stamp = FleetStamp(file=f"{runner[0]}/fleet.yaml", runner=runner, agents=tuple(fleet))
        night = night_of(day, *(AgentNight(name=name) for name in (ran or [fleet])[0]))
        yield night if runner == "old" else night.model_copy(update={"fleet": stamp})


CASES = {
    "removed": ("x:ab x:a", "b"),
    "the only agent is renamed": ("x:a x:b", "a"),
    "a night of only some agents": ("x:ab x:ab:a x:ab:a", ""),
    "removed before a night of only some": ("x:abc x:ab:a", "c"),
    "back again": ("x:ab x:a x:ab:a", ""),
    "removed twice": ("x:ab x:a x:ab x:a", "b"),
    "two fleets": ("x:a y:b", ""),
    "two fleets with an agent in common": ("x:ab y:ac", ""),
    "two fleets in files of one name": ("x1:a x2:b", ""),
    "and with an agent in common": ("x1:ab x2:ac x1:ab x2:ac", ""),
    "removed from one of two fleets": ("x:ab y:c x:a y:c", "b"),
    "still in the other runner's fleet": ("x:ab y:bc x:ab x:a", ""),
    "removed from both": ("x:ab y:bc x:ab x:a y:c", "b"),
    "runners that keep no disk": ("x1:ab x2:ab x3:ac", "b"),
    "earlier nights may have run only some": ("old:ab old:a", ""),
    "removed since the earlier nights": ("old:ab x:a", "b"),
    "earlier nights of another fleet": ("old:ab x:c", ""),
    "of another fleet that still runs": ("old:ab x:a old:ab x:a", ""),
}


@pytest.mark.parametrize(("written", "retired"), CASES.values(), ids=CASES)
def test_who_is_retired(written, retired):
    assert retired_agents(nights(written)) == set(retired)


def test_a_checkout_elsewhere_retires_nobody():
    assert retired_agents(nights("x1:ab"), FleetStamp(file="x/fleet.yaml", runner="x2", agents=("a",))) == set()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    return tmp_path


def test_a_broken_agent_that_was_removed_is_retired_at_once_and_after_the_next_night(project, page, capsys):
    def summary():
        page.open(project / "history" / "index.html")
        return list(zip(page.texts("#latest .name"), page.texts("#latest .pill"), strict=True))

    write_project(project, {"agent": ECHO, "abandoned": ECHO})
    first = begun_night("p")
    first.note_broken("abandoned", "no script")
    first.add_to_history()
    begun_night("p", agents=("agent",)).add_to_history()
    assert summary() == [("abandoned", "BROKEN"), ("agent", "REVIEW")]

    write_project(project, {"agent": ECHO})
    assert "abandoned (no label): 1 night, retired" in command(capsys, "history")[1]
    assert summary() == [("agent", "REVIEW"), ("abandoned", "retired")]

    begun_night("p").add_to_history()
    (project / "fleet.yaml").unlink()
    series = command(capsys, "history", "--json")[1]["series"]
    assert [(it["retired"], it["nights"][-1]["result"]) for it in series] == [(False, "REVIEW"), (True, "BROKEN")]


def test_an_agent_of_the_first_release_is_retired_too(project, capsys):
    shutil.copytree(Path(__file__).parents[1] / "compatibility/0.1.0/interrupted/night/history", project / "history")
    write_project(project, {"modelled": ECHO})
    series = command(capsys, "history", "--json")[1]["series"]
    assert {it["agent"]: it["retired"] for it in series if it["agent"] in ("modelled", "scripted")} == {
        "modelled": False,
        "scripted": True,
    }
