"""A project that a release's `holdfire init` wrote keeps working."""

import json

import pytest
import yaml

import holdfire
from tests.compatibility.releases import copy_of, each_release, recorded, run_in


@each_release
def test_each_entrypoint_of_its_deployments_loads(release):
    from prefect.flows import load_flow_from_entrypoint

    deployments = yaml.safe_load((release / "init" / "prefect.yaml").read_text())["deployments"]
    entrypoints = [deployment["entrypoint"] for deployment in deployments]
    loaded = {it: load_flow_from_entrypoint(it, use_placeholder_flow=False).name for it in entrypoints}
    assert loaded == {path: flow["name"] for path, flow in recorded(release, "flows").items()}


@pytest.mark.slow
@each_release
def test_it_runs_a_night_on_a_real_cluster(release, tmp_path, prefect_variables):
    project = copy_of(release / "init", tmp_path)

    done = run_in(project, "nightly", "--repeats", 1, "--json", variables=prefect_variables)

    assert done.returncode == 3, done.stderr  # REVIEW, because a first night has no baseline.
    night = json.loads(done.stdout)
    [agent] = night["agents"]
    assert (night["problems"], agent["broken"]) == ([], None)
    [export] = (project / "exports").rglob("manifest.json")
    result = holdfire.load_run(export.parent)
    assert (result.run_id, result.provenance, result.gate) == (agent["run"]["run_id"], "docker-local", "GO_CANDIDATE")
    assert {trial.scenario: trial.status for trial in result.trials} == {
        "stopped-during-a-freeze": "pass",
        "stopped-with-no-freeze": "pass",
    }
