"""Unattended operation with a real server, worker and browser, from the wheel, in a folder made by `init`."""

import json
import os
import signal
from pathlib import Path

import httpx
import pytest

from holdfire.cluster.warm import offer_path
from holdfire.core.owner import is_gone
from holdfire.core.waiting import Stop
from holdfire.provenance.store import list_runs, load_run
from holdfire.server.state import ServerState
from tests.drills.up import Up
from tests.support.browser import chromium
from tests.support.nights import ECHO, WORSE, Webhook, write_project
from tests.support.process import containers, holdfire, wait_for
from tests.support.provider import KEY, StandIn
from tests.support.trials import write
from tests.support.wheel import install_wheel

pytestmark = pytest.mark.drill

SLOW = {"suites": ["suite/s0.yaml"], "agents": ["slow.sh"], "repeats": 5, "jobs": 1}


@pytest.fixture(scope="module")
def up(tmp_path_factory, engine):
    home = tmp_path_factory.mktemp("project")
    variables = {"PYTHONPATH": str(install_wheel(tmp_path_factory.mktemp("wheel")))}
    assert holdfire("init", home=home, variables=variables).returncode == 0
    write(home, "slow.sh", "sleep 1.5; cat")
    try:
        yield Up(home, variables)
    finally:
        holdfire("down", "--force", "--keep-engine", home=home)


def last_run(up):
    return load_run(list_runs(up.home)[-1])


def warm_node(up):
    wait_for(offer_path(up.home).exists)
    return json.loads(offer_path(up.home).read_text())["container_id"]


def test_every_flow_is_deployed_with_a_form(up):
    deployments = {it["name"]: it for it in up.post("/deployments/filter")}
    assert set(deployments) == {"nightly", "evaluate", "rerun", "resume", "export", "reproduce", "review"}
    nightly = deployments["nightly"]
    assert [it["schedule"]["cron"] for it in nightly["schedules"]] == ["0 2 * * *"]
    assert nightly["global_concurrency_limit"]["limit"] == 1
    for deployment in deployments.values():
        assert all(it.get("description") for it in deployment["parameter_openapi_schema"]["properties"].values())
    assert httpx.get(f"{up.url}/api/hello", trust_env=False).status_code == 401


def test_a_command_takes_the_warm_cluster_and_shows_in_the_ui(up, engine):
    warm = warm_node(up)
    assert up.holdfire("run", "--fleet", "fleet.yaml").returncode == 0
    run = last_run(up)
    assert run.records[0].provenance.proof.node.container_id == warm
    assert engine.api.containers(all=True, filters={"id": warm}) == [], "no later run meets what this one left"
    (flow_run,) = up.post("/flow_runs/filter", {"flow_runs": {"name": {"like_": run.plan.run_id}}})
    assert flow_run["name"].startswith("stopped-during-a-freeze, stopped-with-no-freeze / my-agent")
    assert {"docker-local", "suite:suite", "agent:my-agent"} <= set(flow_run["tags"])
    assert flow_run["state_name"] == "GO_CANDIDATE"


@pytest.fixture(scope="module")
def nights(up):
    (up.home / "suite/web-is-stopped.yaml").unlink()
    with Webhook() as webhook:
        up.python(
            f"from prefect.blocks.system import Secret; Secret(value={webhook.url!r}).save('holdfire-webhook-url')"
        )
        write_project(up.home, {"agent": ECHO}, scenarios=5)
        first = up.ended(up.schedule_once("nightly"))
        assert up.holdfire("promote", "latest").returncode == 0
        write(up.home, "agent.sh", WORSE)
        yield first, up.ended(up.schedule_once("nightly")), up.ended(up.start("nightly")), webhook.received


def test_a_worsened_agent_is_a_regression_on_the_second_night_and_the_third(up, nights):
    first, *later, messages = nights
    assert (first["state_type"], first["state_name"]) == ("CANCELLED", "REVIEW"), "it had no baseline"
    assert len(messages) == 2
    for night in later:
        assert (night["state_type"], night["state_name"]) == ("FAILED", "NO_GO")
        assert night["state"]["message"] == "REGRESSION: agent"


def shown(page, *texts):
    def text():
        return page.evaluate("document.body?.innerText ?? ''")

    assert Stop().wait_for(lambda: all(it in text() for it in texts), timeout=60, interval=0.3), text()


def test_the_ui_shows_the_run_its_trials_and_its_artifacts(up, nights, tmp_path):
    night = nights[1]
    (flow_run,) = up.subflows(night["id"])
    artifacts = {(it["key"] or it["type"]).rpartition("-")[2]: it for it in up.of("artifacts", flow_run["id"])}
    assert set(artifacts) == {"progress", "gate", "trials", "report"}
    assert artifacts["progress"]["data"] == 100
    states = {it["state_name"] for it in up.of("task_runs", flow_run["id"])}
    assert states == {"Completed", "PASS", "FAIL", "REGRESSION"}
    with chromium(tmp_path / "profile") as page:
        up.log_in(page)
        views = {
            "runs": ("runs", night["name"], "NO_GO", "REVIEW"),
            "trials": (f"runs/flow-run/{flow_run['id']}?tab=TaskRuns", "suite / agent", "s0 / agent", "FAIL"),
            "logs": (f"runs/flow-run/{flow_run['id']}?tab=Logs", "The agent said"),
            "artifacts": (f"runs/flow-run/{night['id']}?tab=Artifacts", "night"),
            "gate": (f"artifacts/artifact/{artifacts['gate']['id']}", "Open the report", "NO_GO"),
            "table": (f"artifacts/artifact/{artifacts['trials']['id']}", "s0", "docker-local"),
        }
        for name, (path, *texts) in views.items():
            page.open(f"{up.url}/v2/{path}")
            shown(page, *texts)
            page.screenshot(tmp_path / f"{name}.png")
            if name == "gate":
                link = page.evaluate("[...document.links].find(it => it.innerText == 'Open the report').href")
        page.open(link)
        shown(page, "NO_GO", "s0")


def test_reports_are_served_and_nothing_else_is(up, nights):
    reports, run = up.printed["reports_url"], list_runs(up.home)[-1].name
    paths = {
        f"{reports}/runs/{run}/report.html": 200,
        f"{reports.rpartition('/')[0]}/guess/runs/{run}/report.html": 404,
        f"{reports}/up/station.json": 404,
        f"{reports}/runs/%2e%2e/up/station.json": 404,
        f"{reports}/runs": 404,
        f"{reports}/index.html": 200,
    }
    assert {path: httpx.get(path, trust_env=False).status_code for path in paths} == paths


def test_a_failure_is_rerun_and_exported_from_the_ui(up, nights, tmp_path):
    original = last_run(up).plan.run_id
    assert up.ended(up.start("rerun", failed=True, agents=["slow.sh"]))["state_name"] == "REVIEW"
    assert (last_run(up).plan.rerun_of, len(last_run(up).records)) == (original, 1)
    assert up.ended(up.start("export", run=original, destination=str(tmp_path)))["state_type"] == "COMPLETED"
    assert up.holdfire("verify", tmp_path).returncode == 0


def test_a_key_comes_from_a_secret_block_and_is_stored_nowhere(up, nights):
    with StandIn('word0 {"decision": "no_action"}') as provider:
        secrets = {"holdfire-openai-api-key": KEY, "holdfire-openai-base-url": f"{provider.url}/v1"}
        up.python(f"from prefect.blocks.system import Secret\nfor k, v in {secrets}.items(): Secret(value=v).save(k)")
        flow_run = up.ended(up.start("evaluate", suites=["suite/s0.yaml"], agents=["llm"], models=["openai/any"]))
    assert (flow_run["state_name"], len(provider.requests)) == ("GO_CANDIDATE", 1)
    assert not any(KEY.encode() in path.read_bytes() for path in up.home.rglob("*") if path.is_file())


def started_slow_run(up):
    before = len(list_runs(up.home))
    flow_run = up.start("evaluate", **SLOW)
    wait_for(lambda: len(list_runs(up.home)) > before and last_run(up).records)
    return flow_run


def assert_completed_by_resume(up, engine):
    finished = last_run(up).seals
    assert 0 < len(finished) < 5
    assert up.holdfire("resume", "latest", "--jobs", 4).returncode == 0
    assert finished.items() < last_run(up).seals.items()
    assert (len(last_run(up).records), containers(engine, up.home)) == (5, [])


def test_cancelling_from_the_ui(up, nights, engine):
    flow_run = started_slow_run(up)
    up.post(f"/flow_runs/{flow_run}/set_state", {"state": {"type": "CANCELLING"}})
    assert up.ended(flow_run)["state_type"] == "CANCELLED"
    wait_for(lambda: last_run(up).manifest and not containers(engine, up.home))
    wait_for(lambda: is_gone(up.get(f"/flow_runs/{flow_run}")["labels"]["holdfire.owner"]))
    assert_completed_by_resume(up, engine)


def test_a_night_that_is_killed_with_its_worker_is_carried_on(up, nights, engine):
    write_project(up.home, {"first": ECHO, "second": "sleep 1.5; cat", "third": ECHO}, scenarios=5, jobs=1)
    before, night, worker = len(list_runs(up.home)), up.start("nightly"), up.child("worker_process")
    wait_for(lambda: len(list_runs(up.home)) == before + 2 and last_run(up).records)
    for victim in (worker, int(up.get(f"/flow_runs/{night}")["labels"]["holdfire.owner"].split("/")[2])):
        os.kill(victim, signal.SIGKILL)
    finished = [load_run(run).seals for run in list_runs(up.home)[before:]]
    assert up.ended(night)["state_name"] == "INFRA_FAILURE"
    query = {"flow_runs": {"idempotency_key": {"any_": [f"after-{night}"]}}}
    (carried_on,) = wait_for(lambda: up.post("/flow_runs/filter", query))
    assert up.ended(carried_on["id"])["state_name"] == "REVIEW", "these agents have no baseline"
    runs = [load_run(run) for run in list_runs(up.home)[before:]]
    assert [(run.plan.agents[0].name, len(run.records), run.interrupted) for run in runs] == [
        (name, 5, False) for name in ("first", "second", "third")
    ]
    assert (finished[0] == runs[0].seals, finished[1].items() < runs[1].seals.items()) == (True, True)
    assert len({(run.plan.night, run.plan.seed) for run in runs}) == 1
    assert containers(engine, up.home) == []


def test_a_run_outlives_a_restart_of_the_server(up, nights):
    flow_run, server = started_slow_run(up), up.child("server_process")
    os.kill(server, signal.SIGKILL)
    wait_for(lambda: up.child("server_process") not in (None, server) and last_run(up).manifest)
    assert [record.verdict.status for record in last_run(up).records] == ["pass"] * 5
    assert up.ended(flow_run)["state_name"] == "GO_CANDIDATE"


def test_down_undoes_it(up, engine):
    warm, station = warm_node(up), ServerState.read(up.home)
    children = [up.child("server_process"), up.child("worker_process")]
    assert up.holdfire("down", "--keep-engine").returncode == 0
    assert not station.is_running
    assert not any(Path("/proc", str(child)).exists() for child in children)
    assert engine.api.containers(all=True, filters={"id": warm}) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(up.url, trust_env=False)
