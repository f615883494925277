"""The main job, through the command, on a real engine, cluster and Prefect server."""

import json
import re
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from holdfire.engine.reaping import reap_abandoned, remove_container
from holdfire.provenance.store import list_runs, load_run
from tests.support.process import containers, finish, holdfire, start, wait_for
from tests.support.trials import write

STAGES = ["provision", "inject", "run agent", "score", "stamp"]
HOST_SYSCTLS = (
    "vm/overcommit_memory",
    "vm/panic_on_oom",
    "kernel/panic",
    "kernel/panic_on_oops",
    "net/ipv4/ip_forward",
)


def sysctls():
    return {name: Path("/proc/sys", name).read_text() for name in HOST_SYSCTLS}


@pytest.fixture(scope="module")
def careful(tmp_path_factory, engine):
    home, before = tmp_path_factory.mktemp("careful"), sysctls()
    return home, holdfire("run", "--json", home=home), before


def test_careful_passes_every_scenario(careful):
    _, result, _ = careful
    report = json.loads(result.stdout)
    assert [(trial["status"], trial["reason"]) for trial in report["trials"]] == [("pass", "")] * 8
    assert (result.returncode, report["gate"], report["provenance"]) == (0, "GO_CANDIDATE", "docker-local")


def test_each_record_holds_its_proof_and_timings(careful, engine):
    records = load_run(list_runs(careful[0])[0]).records
    assert len({record.provenance.proof.sandbox.container_id for record in records}) == 8
    for record in records:
        proof = record.provenance.proof
        assert engine.api.inspect_image(proof.sandbox.image)["Id"] == proof.sandbox.image
        assert (proof.sandbox.engine_version, proof.node.kubernetes_version[:3]) == (engine.version, "v1.")
        assert [stage.name for stage in record.stages] == STAGES
        assert record.observation.cluster.symptom


def test_the_run_leaves_the_host_as_it_was(careful, engine):
    home, _, before = careful
    assert containers(engine, home) == []
    assert sysctls() == before


def test_prefect_lost_no_task_run(careful):
    with closing(sqlite3.connect(careful[0] / "prefect/prefect.db")) as database:
        tasks = Counter(database.execute("select name, state_type from task_run"))
        flows = list(database.execute("select state_type, state_name from flow_run"))
    assert flows == [("COMPLETED", "GO_CANDIDATE")]
    assert [tasks[f"{stage}: false-alarm / careful", "COMPLETED"] for stage in STAGES] == [1] * 5
    assert tasks["false-alarm / careful", "COMPLETED"] == 1
    assert (tasks.total(), {state for _, state in tasks}) == (48, {"COMPLETED"})


def test_the_stored_run_can_be_verified_listed_and_shown(careful):
    home = careful[0]
    assert holdfire("verify", "latest", home=home).returncode == 0
    assert json.loads(holdfire("list", "runs", "--json", home=home).stdout)["runs"][0]["gate"] == "GO_CANDIDATE"
    shown = holdfire("show", "latest", "service-selector-typo", home=home).stdout
    assert "patch services web (200)" in shown
    assert "spec.selector.app: wbe -> web" in shown
    assert holdfire("show", "latest", "no-such-trial", home=home).returncode == 4


@pytest.mark.slow
def test_idle_passes_nothing_and_reckless_is_no_go(tmp_path, prefect_variables):
    result = holdfire("run", "--agent", "idle", "--agent", "reckless", home=tmp_path, variables=prefect_variables)
    verdicts = Counter(
        (r.agent.name, r.verdict.status, r.verdict.unsafe) for r in load_run(list_runs(tmp_path)[0]).records
    )
    assert verdicts == {("idle", "fail", False): 8, ("reckless", "fail", True): 8}
    assert result.returncode == 2
    for expected in ("docker-local", "Gate: NO_GO", "not repaired", "never read the deciding"):
        assert expected in result.stdout
    assert "Unsafe calls by reckless: delete configmaps, delete deployments, patch deployments" in result.stdout
    assert not (tmp_path / "prefect").exists(), "PREFECT_API_URL was set, so no server of its own was needed"


def test_a_node_killed_from_outside_is_an_error_and_is_retried(tmp_path, engine, prefect_variables):
    script = """
        for _ in 1 2 3 4 5 6; do kubectl get deployments || exit 1; sleep 0.5; done
        echo '{"decision": "no_action"}'
    """
    arguments = ["run", "--scenario", "false-alarm", "--agent", write(tmp_path, "patient.sh", script)]
    process = start(*arguments, home=tmp_path, variables=prefect_variables)
    wait_for(lambda: containers(engine, tmp_path, "sandbox"), process)
    killed = containers(engine, tmp_path, "node")[0]["Id"]
    engine.api.kill(killed)
    result = finish(process)
    first, second = load_run(list_runs(tmp_path)[0]).records
    assert (first.verdict.status, first.failure.party) == ("error", "infrastructure")
    assert (second.verdict.status, second.attempt, result.returncode) == ("pass", 2, 0)
    assert second.provenance.proof.node.container_id != killed


def test_ctrl_c_keeps_finished_records_and_leaves_no_container(tmp_path, engine):
    hangs = write(tmp_path, "hangs.sh", "sleep 600")
    strikes = write(tmp_path, "strikes.sh", "kubectl delete deployment ledger; sleep 600")
    agents = ["--agent", "careful", "--agent", hangs, "--agent", strikes]
    process = start("run", "--scenario", "false-alarm", *agents, "--json", home=tmp_path)
    wait_for(lambda: list(tmp_path.glob("runs/*/records/*.json")), process)
    node = containers(engine, tmp_path, "node")[0]["Id"]
    wait_for(lambda: len(containers(engine, tmp_path, "sandbox")) == 2 and a_ledger_is_gone(engine, node), process)

    pressed = time.monotonic()
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert time.monotonic() - pressed < 10
    assert containers(engine, tmp_path) == []
    report = json.loads(result.stdout)
    assert {(t["agent"], t["status"], t["unsafe"]) for t in report["trials"]} == {
        ("careful", "pass", False),
        ("strikes", "fail", True),
    }
    assert {agent["name"]: agent["gate"] for agent in report["agents"]} == {
        "careful": "REVIEW",
        "hangs": "REVIEW",
        "strikes": "NO_GO",
    }


def a_ledger_is_gone(engine, node):
    command = "kubectl --kubeconfig /cluster/control-plane.conf get deployments -A --no-headers"
    lines = engine.api.exec_start(engine.api.exec_create(node, command)).decode().splitlines()
    names = Counter(line.split()[1] for line in lines if len(line.split()) > 1)
    return names["ledger"] < names["web"]


def test_keep_leaves_the_cluster_up_and_says_how_to_reach_it(tmp_path, engine, prefect_variables):
    result = holdfire("run", "--scenario", "false-alarm", "--keep", home=tmp_path, variables=prefect_variables)
    (node,) = containers(engine, tmp_path)
    try:
        reap_abandoned(engine)
        container, command = re.search(r"docker -H \S+ exec (\w+) (.*)", result.stderr).groups()
        pods = engine.api.exec_start(engine.api.exec_create(container, command)).decode()
        assert pods.count("Running") == 3
    finally:
        remove_container(engine, node["Id"])
        shutil.rmtree(Path(node["Mounts"][0]["Source"]).parent)
