"""The flow with sandbox-only scenarios, with no Docker at all, and as a deployment."""

import base64
import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from holdfire.provenance.store import list_runs, load_run
from tests.support.process import finish, holdfire, start
from tests.support.trials import write
from tests.support.wheel import ROOT, install_wheel

NO_ENGINE = {"DOCKER_HOST": "tcp://127.0.0.1:1"}
GREETING = """
    id: greeting
    prompt: Say hello.
    assertions: [{type: contains, value: hello}]
"""


def test_an_agent_that_breaks_fails_alone(tmp_path, prefect_variables, engine):
    scripts = {
        "polite.py": "import json, sys; print(json.load(sys.stdin)['prompt'])",
        "hangs.sh": "echo hello; sleep 600",
        "floods.sh": "yes hello",
        "hoards.py": "print('hello'); hoard = [b'x' * 2**24 for _ in range(4096)]",
        "forks.sh": "echo hello; for _ in $(seq 400); do sleep 600 & done 2>/dev/null; wait",
        "crashes.sh": "echo hello; echo oops >&2; exit 7",
    }
    agents = [word for name, script in scripts.items() for word in ("--agent", write(tmp_path, name, script))]
    suite = write(tmp_path, "greeting.yaml", GREETING)
    result = holdfire("run", suite, *agents, "--timeout", 8, "--json", home=tmp_path, variables=prefect_variables)
    trials = {trial["agent"]: trial for trial in json.loads(result.stdout)["trials"]}
    assert {name for name, trial in trials.items() if trial["status"] != "fail"} == {"polite"}
    assert trials["polite"]["status"] == "pass"
    assert "deadline of 8 s" in trials["hangs"]["reason"]
    assert "more than 1024 KB" in trials["floods"]["reason"]
    assert len(trials["floods"]["output"]) <= 1024 * 1024
    assert "512 MB of memory" in trials["hoards"]["reason"]
    assert "code 7: oops" in trials["crashes"]["reason"]
    assert {trial["attempt"] for trial in trials.values()} == {1}
    assert all(record.provenance.proof.node is None for record in load_run(list_runs(tmp_path)[0]).records)


def test_no_exec_needs_no_engine_and_is_at_best_review(tmp_path, prefect_variables):
    result = holdfire("run", "--no-exec", "--json", home=tmp_path, variables={**prefect_variables, **NO_ENGINE})
    report = json.loads(result.stdout)
    assert (result.returncode, report["gate"], report["provenance"]) == (3, "REVIEW", "fixture-no-exec")
    assert [(trial["status"], trial["executed"]) for trial in report["trials"]] == [("inconclusive", False)] * 8


def test_a_broken_scenario_is_refused_before_anything_starts(tmp_path):
    suite = write(tmp_path, "broken.yaml", GREETING.replace("assertions", "asertions"))
    result = holdfire("run", suite, home=tmp_path / "home", variables=NO_ENGINE)
    assert result.returncode == 4
    assert "broken.yaml:3:" in result.stderr
    assert "assertions" in result.stderr
    assert list((tmp_path / "home").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--agnet", "idle"], 1, "--agent"),
        (["--repeats", "0"], 1, "--repeats"),
        (["--timeout", "nan"], 1, "--timeout"),
        (["--agent", "carefull"], 4, "Did you mean 'careful'?"),
        (["--scenario", "false-alarms"], 4, "false-alarm"),
        (["smok"], 4, "smoke"),
        ([], 1, "is remote"),
    ],
)
def test_mistakes_get_a_message_and_the_right_exit_code(tmp_path, prefect_variables, arguments, code, message):
    result = holdfire("run", *arguments, home=tmp_path, variables={**prefect_variables, **NO_ENGINE})
    assert (result.returncode, result.stdout) == (code, "")
    assert message in result.stderr


def test_a_prefect_server_that_refuses_us_is_named(tmp_path, prefect_variables):
    variables = {**prefect_variables, "PREFECT_API_AUTH_STRING": "holdfire:wrong"}
    result = holdfire("run", "--no-exec", home=tmp_path, variables=variables)
    assert result.returncode == 1
    assert prefect_variables["PREFECT_API_URL"] in result.stderr


def test_our_server_wants_its_password_and_allows_only_its_own_origin(prefect_server):
    def allowed_origin(origin, credentials=prefect_server.credentials):
        headers = {"Authorization": f"Basic {base64.b64encode(credentials.encode()).decode()}", "Origin": origin}
        with urllib.request.urlopen(
            urllib.request.Request(f"{prefect_server.api_url}/hello", headers=headers)
        ) as reply:
            return reply.headers["Access-Control-Allow-Origin"]

    own = prefect_server.api_url.removesuffix("/api")
    assert (allowed_origin(own), allowed_origin("http://elsewhere.example")) == (own, None)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        allowed_origin(own, "holdfire:guess")


@pytest.mark.slow
def test_prefect_yaml_deploys_a_flow_that_a_worker_runs(tmp_path, prefect_variables, engine):
    (tmp_path / "prefect.yaml").write_bytes((ROOT / "prefect.yaml").read_bytes())
    parameters = {
        "suites": [write(tmp_path, "greeting.yaml", GREETING)],
        "agents": [write(tmp_path, "a.sh", "echo hello")],
    }
    options = {
        "home": tmp_path,
        "program": str(Path(sys.executable).with_name("prefect")),
        "variables": {**prefect_variables, "PREFECT_HOME": str(tmp_path / "client")},
    }
    for arguments in (
        ["work-pool", "create", "holdfire", "--type", "process", "--overwrite"],
        ["--no-prompt", "deploy", "--all"],
        ["deployment", "run", "evaluate/evaluate", "--params", json.dumps(parameters)],
        ["worker", "start", "--pool", "holdfire", "--run-once"],
    ):
        result = finish(start(*arguments, **options))
        assert result.returncode == 0, result.stdout + result.stderr
    assert [record.verdict.status for record in load_run(list_runs(tmp_path)[0]).records] == ["pass"]


@pytest.mark.slow
def test_the_wheel_runs_outside_the_checkout(tmp_path, prefect_variables, engine):
    site = install_wheel(tmp_path)
    assert {path.name.partition("-")[0] for path in site.iterdir() if path.is_dir()} == {"bin", "holdfire"}

    options = {"home": tmp_path / "project", "variables": {**prefect_variables, "PYTHONPATH": str(site)}}
    where = finish(start("-c", "import holdfire.cluster as c; print(c.__file__)", program=sys.executable, **options))
    assert where.stdout.startswith(str(site) + os.sep)
    assert holdfire("init", **options).returncode == 0
    assert holdfire("init", **options).returncode == 4
    result = holdfire("run", "--fleet", "fleet.yaml", "--policy", "policy.yaml", "--json", **options)
    assert result.returncode == 0, result.stdout
    assert json.loads(result.stdout)["agents"][0]["metrics"][0]["rate"]["value"] == 1


@pytest.mark.slow
def test_a_run_that_a_command_opened_fans_out_on_dask(tmp_path, prefect_variables):
    """tests/drills has real trials on Dask. This is the part that fits in CI."""
    arguments = ("run", "--no-exec", "--dask", 1, "--scenario", "false-alarm", "--json")
    ran = holdfire(*arguments, home=tmp_path, variables=prefect_variables)
    assert (ran.returncode, [it["scenario"] for it in json.loads(ran.stdout)["trials"]]) == (3, ["false-alarm"])
