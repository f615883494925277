"""Dask workers on two hosts and Prefect on PostgreSQL, by the recipe in docs/operation.md."""

import json
import secrets
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from holdfire.cluster.app_images import SERVICES_IMAGE
from holdfire.core.settings import Settings
from holdfire.engine.images import ensure_image
from holdfire.provenance.store import list_runs, load_run
from tests.support.hosts import Docker
from tests.support.process import finish, holdfire, wait_for

pytestmark = pytest.mark.drill

CUT_SECONDS = 50
"""Dask gives up on a silent connection after 30."""
PREFECT = {
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": "postgresql+asyncpg://postgres@db/postgres",
    "PREFECT_SERVER_API_AUTH_STRING": "admin:for-the-drill",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "PREFECT_API_URL": "http://head:4200/api",
    "PREFECT_API_AUTH_STRING": "admin:for-the-drill",
}
ANSWERS = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
POSTGRES = "cp -a /usr/share/postgresql/new-cluster /tmp/data && exec postgres -D /tmp/data"


class Site:
    def __init__(self, docker, stack, home):
        self.docker, self.home = docker, home
        self.network = stack.enter_context(docker.network(f"holdfire-test-{secrets.token_hex(4)}"))
        options = [f"--network={self.network}", *(f"--env={name}={value}" for name, value in PREFECT.items())]
        image = ensure_image(docker.engine, SERVICES_IMAGE, Settings().cache)
        self.db = stack.enter_context(
            docker.running(options[0], "--network-alias=db", "--user=postgres", image, "sh", "-c", POSTGRES)
        )
        self.head = stack.enter_context(
            docker.host(*options, "--network-alias=head", f"--volume={home}:/root/.holdfire")
        )
        self.hosts = [stack.enter_context(docker.host(*options)) for _ in range(2)]
        self.serve(self.head, "prefect server start --host 0.0.0.0")
        self.serve(self.head, "dask scheduler --no-dashboard")
        for host in self.hosts:
            docker.give_images(host)
            self.start_worker(host)
        asking = ["exec", self.head, "python", "-c", ANSWERS, "http://head:4200/api/health"]
        wait_for(lambda: docker.start(*asking, stderr=subprocess.DEVNULL).wait() == 0)

    def serve(self, host, command):
        self.docker("exec", "--detach", host, "sh", "-c", f"exec {command} >>/root/.holdfire.log 2>&1")

    def start_worker(self, host):
        self.serve(host, "dask worker tcp://head:8786 --nthreads 2 --no-nanny --no-dashboard --pid-file worker.pid")

    def set_link(self, host, state):
        pid = self.docker("inspect", "--format={{.State.Pid}}", host)
        subprocess.run(["nsenter", "--net", f"--target={pid}", "ip", "link", "set", "eth0", state], check=True)

    def records(self):
        return len([*self.home.glob("runs/*/records/[!.]*")])

    def containers_in(self, host):
        listing = "from holdfire.engine.connection import connect; print(len(connect().api.containers(all=True)))"
        return int(self.docker("exec", host, "python", "-c", listing))


@pytest.fixture
def site(engine, tmp_path):
    docker = Docker(engine)
    docker.build()
    with ExitStack() as stack:
        yield (site := Site(docker, stack, tmp_path))
        for host in (site.head, *site.hosts):
            print(docker("exec", host, "tail", "-n", "25", "/root/.holdfire.log"))


def test_a_killed_worker_and_a_cut_link_lose_no_trial_and_double_none(site, tmp_path):
    killed, cut = site.hosts
    command = ["exec", site.head, "holdfire", "run", "smoke", "--repeats=3", "--json", "--dask=tcp://head:8786"]
    process = site.docker.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    wait_for(lambda: site.records() >= 3, process)
    site.docker("exec", killed, "sh", "-c", "kill -KILL $(cat worker.pid)")
    site.start_worker(killed)
    wait_for(lambda: site.records() >= 8, process)
    site.set_link(cut, "down")
    time.sleep(CUT_SECONDS)
    assert process.poll() is None, "the run ended before the link came back"
    site.set_link(cut, "up")

    done = finish(process, timeout=1200)
    assert done.returncode == 0, done.stderr
    run = load_run(list_runs(tmp_path)[0])
    assert [it["status"] for it in json.loads(done.stdout)["trials"]] == ["pass"] * 24
    assert Counter(Counter((it.case.id, it.repeat) for it in run.records).values()) == {1: 24}
    assert holdfire("verify", "latest", home=tmp_path).returncode == 0
    # Dask ends a worker that its scheduler gave up on. What that still had to say must not undo the other's work.
    wait_for(lambda: "End worker" in site.docker("exec", cut, "cat", "/root/.holdfire.log"))
    time.sleep(5)
    states = "select state_type, count(*) from task_run where task_key like 'trial%' group by 1"
    assert site.docker("exec", site.db, "psql", "-Atc", states) == "COMPLETED|24"
    for host in site.hosts:
        wait_for(lambda host=host: site.docker("exec", host, "holdfire", "clean") and not site.containers_in(host))
