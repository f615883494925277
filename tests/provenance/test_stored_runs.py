"""What a released version stored must open, verify and gate the same in every later one.

Never edit or remake what is under `stored/`. A version that changes a format adds a folder of its own.
"""

import json
from pathlib import Path

import pytest

import holdfire
from holdfire.cli.main import invoke
from holdfire.provenance.store import load_run
from holdfire.runs.rerunning import resolve_rerun

STORED = Path(__file__).with_name("stored")
EXPECTED = {
    "live": ("live", "GO_CANDIDATE"),
    "docker-local": ("docker-local", "NO_GO"),
    "export.zip": ("docker-local", "NO_GO"),
    "recorded": ("recorded", "NO_GO"),
    "fixture-no-exec": ("fixture-no-exec", "REVIEW"),
}


def named(path):
    return f"{path.parent.name}/{path.name}"


def test_each_version_has_every_label():
    versions = list(STORED.iterdir())
    assert versions
    assert all({path.name for path in version.iterdir()} == set(EXPECTED) for version in versions)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*")), ids=named)
def test_it_opens_verifies_and_renders(path, tmp_path):
    result = holdfire.load_run(path)
    assert (result.provenance, result.gate) == EXPECTED[path.name]
    stored = json.loads((result.directory / "report.json").read_text())["trials"]
    assert [(it.id, it.status, it.unsafe) for it in result.trials] == [
        (it["id"], it["status"], it["unsafe"]) for it in stored
    ]
    assert invoke(["verify", str(path)]) == 0
    assert invoke(["report", str(path), "--format", "html", "--out", str(tmp_path / "report.html")]) == 0
    assert result.run_id in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("path", sorted([*STORED.glob("*/live"), *STORED.glob("*/fixture-no-exec")]), ids=named)
def test_its_scenarios_can_be_run_again(path):
    run = load_run(path)
    resolved = resolve_rerun(run, agents=["idle"])
    assert [(trial.scenario.id, trial.seed) for trial in resolved.trials] == [
        (it.case.id, it.seed) for it in run.records
    ]
