"""`scripts/container`, as a user of Docker Desktop would run it, under this machine's cgroup version."""

import json
import secrets
import signal
import socket

import httpx
import pytest

from tests.support.hosts import SCRIPT, Docker
from tests.support.process import finish, start, wait_for
from tests.support.trials import write

pytestmark = pytest.mark.drill

PORT = 24200


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("container") / "my project, new"


@pytest.fixture(scope="module")
def command(engine, project):
    docker, name = Docker(engine), f"holdfire-test-{secrets.token_hex(4)}"
    docker.build()
    variables = {**docker.variables, "HOLDFIRE_CONTAINER": name, "HOLDFIRE_CONTAINER_PORT": str(PORT)}

    def begin(*arguments, folder=project, **more):
        return start(*arguments, home=folder, variables=variables | more, program=SCRIPT)

    try:
        assert finish(begin("--version")).stdout.startswith("holdfire ")
        docker.give_images(name)
        yield begin
    finally:
        assert finish(begin("stop")).returncode == 0
        docker("volume", "rm", name)


def test_a_run_with_a_cluster_is_stored_in_the_project_and_shown_on_loopback(command, project):
    up = json.loads(finish(command("up", "--json")).stdout)
    done = finish(command("run", "smoke", "--json"))
    report = json.loads(done.stdout)
    assert (done.returncode, [it["status"] for it in report["trials"]]) == (0, ["pass"] * 8)
    assert (project / "runs" / report["run_id"] / "report.html").is_file()

    assert up["url"] == f"http://127.0.0.1:{PORT}"
    flow_runs = httpx.post(f"{up['url']}/api/flow_runs/filter", json={}, auth=tuple(up["password"].split(":")))
    assert "GO_CANDIDATE" in [it["state_name"] for it in flow_runs.json()]
    viewer = command("view", "--json")
    lines = iter(viewer.stdout.readline, "")
    page = next(line.split('"')[3] for line in lines if '"url"' in line)
    for url in (page, f"{up['reports_url']}/index.html"):
        assert report["run_id"] in httpx.get(url).text
    viewer.terminate()
    assert finish(viewer).returncode == 0
    with socket.socket() as other_address:
        assert other_address.connect_ex(("127.0.0.2", PORT)) != 0


def test_a_signal_reaches_the_command_and_its_exit_code_comes_back(command, project):
    write(project, "s.yaml", "{id: greeting, prompt: Say hello., assertions: [{type: contains, value: hi}]}")
    earlier = {*project.glob("runs/*/plan.json")}
    process = command("run", "s.yaml", "--agent", write(project, "slow.sh", "sleep 100"))
    wait_for(lambda: {*project.glob("runs/*/plan.json")} - earlier, process)
    process.send_signal(signal.SIGINT)
    done = finish(process)
    assert (done.returncode, "holdfire resume" in done.stderr) == (3, True)


def test_another_project_is_refused_with_the_way_out(command, tmp_path):
    done = finish(command("list", "runs", folder=tmp_path))
    assert (done.returncode, "end it first" in done.stderr) == (1, True)
