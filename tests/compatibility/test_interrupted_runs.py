"""What a release began, this version finishes.

`resume` refuses a run if its scenarios, its agents' fingerprints, the hash of its settings or Holdfire's version would
differ, so these tests fail when a change moves any of those. The runs executed nothing, because the digests of built
images differ from machine to machine. Finished runs are in tests/provenance/stored.
"""

import json

import pytest

import holdfire
from tests.compatibility.releases import copy_of, each_release, run_in

REVIEW = 3


def home_with(release, name, project):
    copy_of(release / "project", project)
    return copy_of(release / "interrupted" / name, project / ".holdfire")


def sealed_files(home):
    return {
        path: path.read_bytes() for pattern in ("plan.json", "records/*") for path in home.glob(f"runs/*/{pattern}")
    }


def assert_whole(directory, project):
    """Each planned trial ran once, and the run verifies."""
    result = holdfire.load_run(directory)
    planned = (directory / "plan.json").read_text().count('"repeat":')
    assert (result.report.interrupted, len(result.trials), len(list(result.records()))) == (False, planned, planned)
    verified = run_in(project, "verify", directory)
    assert verified.returncode == 0, verified.stdout + verified.stderr


@each_release
@pytest.mark.parametrize("name", ["fleet", "out-of-range"])
def test_a_run_is_resumed(release, name, tmp_path, prefect_variables):
    home = home_with(release, name, tmp_path)
    [directory], before = (home / "runs").iterdir(), sealed_files(home)
    begun = holdfire.load_run(directory)
    assert begun.report.interrupted
    assert begun.trials

    done = run_in(tmp_path, "resume", "latest", "--json", variables=prefect_variables)

    assert done.returncode == REVIEW, done.stderr
    report = json.loads(done.stdout)
    assert (report["run_id"], report["seed"]) == (begun.run_id, begun.report.seed)
    assert before.items() < sealed_files(home).items()
    assert_whole(directory, tmp_path)


@each_release
def test_a_run_whose_request_is_now_out_of_range_is_rerun(release, tmp_path, prefect_variables):
    home = home_with(release, "out-of-range", tmp_path)
    [directory], before = (home / "runs").iterdir(), sealed_files(home)
    begun = holdfire.load_run(directory)

    done = run_in(tmp_path, "rerun", "latest", "--scenario", "mean-latency", "--json", variables=prefect_variables)

    assert done.returncode == REVIEW, done.stderr
    report = json.loads(done.stdout)
    assert (report["rerun_of"], report["seed"]) == (begun.run_id, begun.report.seed)
    assert before.items() < sealed_files(home).items()
    assert_whole(home / "runs" / report["run_id"], tmp_path)


@pytest.mark.slow
@each_release
def test_a_night_is_resumed(release, tmp_path, prefect_variables):
    home = home_with(release, "night", tmp_path)
    [folder], runs, before = (home / "nights").iterdir(), set((home / "runs").iterdir()), sealed_files(home)
    assert sorted(holdfire.load_run(run).report.interrupted for run in runs) == [False, True]

    done = run_in(tmp_path, "nightly", "--resume", "latest", "--json", variables=prefect_variables)

    assert done.returncode == REVIEW, done.stdout + done.stderr
    night = json.loads(done.stdout)
    assert (night["id"], night["problems"]) == (folder.name, [])
    assert [(agent["finished"], agent["broken"]) for agent in night["agents"]] == [(True, None)] * len(runs)
    assert {home / "runs" / agent["run"]["run_id"] for agent in night["agents"]} == runs
    assert before.items() < sealed_files(home).items()
    for run in runs:
        assert_whole(run, tmp_path)
