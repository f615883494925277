"""The same flow on a real Dask scheduler and two worker processes."""

import json
import logging
import os
import signal

import pytest
from distributed import Client, LocalCluster

from holdfire.engine.reaping import OWNER_LABEL
from holdfire.provenance.store import list_runs, load_run
from tests.support.flow_runs import Shown
from tests.support.process import containers, finish, holdfire, start, wait_for
from tests.support.trials import write

pytestmark = pytest.mark.drill

WORK = ["--scenario", "service-selector-typo", "--scenario", "false-alarm", "--seed", 7, "--json"]
AGENTS = ["--agent", "careful", "--agent", "idle", "--agent", "reckless"]


def statuses(result):
    return {(it["scenario"], it["agent"]): (it["status"], it["unsafe"]) for it in json.loads(result.stdout)["trials"]}


@pytest.fixture
def scheduler():
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=2, **private) as cluster, Client(cluster) as client:
        yield client


def test_two_workers_give_the_statuses_of_one_machine(tmp_path, engine, prefect_variables):
    alone = holdfire("run", *WORK, *AGENTS, home=tmp_path / "alone", variables=prefect_variables)
    spread = holdfire("run", *WORK, *AGENTS, "--dask", 2, "--jobs", 4, home=tmp_path, variables=prefect_variables)
    assert statuses(spread) == statuses(alone)
    assert set(statuses(spread).values()) == {("pass", False), ("fail", False), ("fail", True)}
    run = load_run(list_runs(tmp_path)[0])
    assert run.plan.label == "docker-local"
    assert len({record.provenance.proof.node.container_id for record in run.records}) == 2, "a cluster for each"
    assert holdfire("verify", "latest", home=tmp_path).returncode == 0
    assert containers(engine, tmp_path) == []


def test_the_run_survives_the_loss_of_a_worker(tmp_path, engine, prefect_variables, scheduler):
    suite = write(tmp_path, "s.yaml", "{id: greeting, prompt: Say hello., assertions: [{type: contains, value: hi}]}")
    arguments = ["run", suite, "--agent", write(tmp_path, "slow.sh", "sleep 2; echo hi"), "--repeats", 12, "--json"]
    process = start(*arguments, "--dask", scheduler.scheduler.address, home=tmp_path, variables=prefect_variables)
    wait_for(lambda: list(tmp_path.glob("runs/*/records/[!.]*")), process)
    busy = int(wait_for(lambda: containers(engine, tmp_path), process)[0]["Labels"][OWNER_LABEL].split("/")[2])
    assert busy in scheduler.run(os.getpid).values()
    os.kill(busy, signal.SIGKILL)
    result = finish(process)
    assert [(it["repeat"], it["status"]) for it in json.loads(result.stdout)["trials"]] == [
        (n, "pass") for n in range(12)
    ]
    assert (result.returncode, len(load_run(list_runs(tmp_path)[0]).records)) == (0, 12)
    marks = Shown(prefect_variables, load_run(list_runs(tmp_path)[0])).task_runs().values()
    lost = [it["state"]["message"] for it in marks if it["state_type"] != "COMPLETED"]
    assert set(lost) == {"Its Dask worker was lost."}
    holdfire("clean", home=tmp_path)
    assert containers(engine, tmp_path) == []


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [(["tcp://127.0.0.1:1"], 1, "has no worker"), (["2", "--run-budget", "steps=3"], 4, "cannot share a budget")],
)
def test_what_dask_cannot_do_is_refused(tmp_path, prefect_variables, arguments, code, message):
    result = holdfire("run", "--dask", *arguments, home=tmp_path, variables=prefect_variables)
    assert (result.returncode, message in result.stderr, list_runs(tmp_path)) == (code, True, [])
