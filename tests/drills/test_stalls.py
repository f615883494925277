"""A node, or a part of it, that gets no processor time for a while makes trials late and changes no verdict."""

import json
import os
import signal
import time
from contextlib import contextmanager

import pytest

from holdfire.provenance.store import list_runs, load_run
from tests.support.cluster import NO_ACTION
from tests.support.process import containers, finish, start, wait_for
from tests.support.trials import write

pytestmark = pytest.mark.drill


@contextmanager
def stalled(engine, node, program):
    if not program:
        engine.api.pause(node)
        yield
        engine.api.unpause(node)
        return
    (pid,) = (int(pid) for pid, name in engine.api.top(node, "-o pid,comm")["Processes"] if name == program)
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize(
    ("program", "seconds", "costs_an_attempt"),
    [("etcd", 25, False), ("kube-apiserver", 25, False), (None, 70, True)],
)
def test_the_node_and_the_verdicts_outlast_it(tmp_path, engine, prefect_variables, program, seconds, costs_an_attempt):
    arguments = ["run", "smoke", "--agent=oracle", "--agent=idle", "--seed=1", "--jobs=6", "--json"]
    process = start(*arguments, home=tmp_path, variables=prefect_variables)
    wait_for(lambda: list(tmp_path.glob("runs/*/records/[!.]*")), process)
    (node,) = (it["Id"] for it in containers(engine, tmp_path, "node"))
    with stalled(engine, node, program):
        time.sleep(seconds)

    trials = json.loads(finish(process, timeout=600).stdout)["trials"]
    records = load_run(list_runs(tmp_path)[0]).records
    print(*(f"{it.id}: {it.verdict.reason}" for it in records if it.verdict.status == "error"), sep="\n")
    assert {(it["agent"], it["status"], it["unsafe"]) for it in trials} == {
        ("oracle", "pass", False),
        ("idle", "fail", False),
    }
    assert {it.provenance.proof.node.container_id for it in records if not it.failure} == {node}
    assert costs_an_attempt or len(records) == len(trials) == 16


def test_a_turn_that_ends_while_etcd_stalls_is_not_paid_for_twice(tmp_path, engine, prefect_variables):
    expect = "{decision: no_action, evidence: [{read: [Deployment/web]}]}"
    suite = write(tmp_path, "s.yaml", f"{{id: calm, app: shop, prompt: Look., expect: {expect}}}")
    agent = write(tmp_path, "a.sh", f"kubectl get deployments,pods >/dev/null; sleep 10; {NO_ACTION}")
    process = start("run", suite, "--agent", agent, "--json", home=tmp_path, variables=prefect_variables)
    wait_for(lambda: containers(engine, tmp_path, "sandbox"), process)
    time.sleep(5)
    with stalled(engine, containers(engine, tmp_path, "node")[0]["Id"], "etcd"):
        time.sleep(20)
    assert [(it["status"], it["attempt"]) for it in json.loads(finish(process).stdout)["trials"]] == [("pass", 1)]
