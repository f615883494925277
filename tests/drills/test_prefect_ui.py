"""What a reader finds in the Prefect UI of `holdfire up`, in a real browser."""

import os
import signal
import sys
from pathlib import Path

import pytest

from holdfire.core.waiting import Stop
from holdfire.provenance.store import list_runs, load_run
from tests.drills.up import Up
from tests.support.browser import chromium
from tests.support.nights import ECHO, WORSE, write_project
from tests.support.process import finish, holdfire, start, wait_for
from tests.support.trials import write

pytestmark = pytest.mark.drill

LONG = "an-agent-whose-name-is-so-long-that-it-would-crowd-the-label"
HOSTILE = "`ls` [a](https://evil.example) www.evil.example WWW.evil.example me@evil.example <b>x</b> | *y*"


@pytest.fixture(scope="module")
def up(tmp_path_factory, engine):
    home = tmp_path_factory.mktemp("project")
    write_project(home, {"triage": ECHO}, scenarios=6)
    write(home, "policy.yaml", "min_pass_rate: 0.8")
    try:
        yield Up(home, {})
    finally:
        holdfire("down", "--force", "--keep-engine", home=home)


@pytest.fixture(scope="module")
def view(up, tmp_path_factory):
    """Opens a page of the UI, waits for the texts and takes its picture."""
    pictures = tmp_path_factory.mktemp("pictures")
    with chromium(tmp_path_factory.mktemp("profile")) as page:
        up.log_in(page)

        def text():
            return page.evaluate("document.body?.innerText ?? ''")

        def look(name, path, *texts):
            page.open(f"{up.url}/v2/{path}")
            page.screenshot(pictures / f"{name}.png")  # It sets the size of the window.
            assert Stop().wait_for(lambda: all(it in text() for it in texts), timeout=60, interval=0.3), text()
            page.screenshot(pictures / f"{name}.png")
            return page

        yield look


def links(page):
    found = "[...document.querySelectorAll('[data-testid=markdown-display] a')]"
    return dict(page.evaluate(f"{found}.map(it => [it.innerText, it.href])"))


def artifact(up, flow_run, ending):
    found = next(it for it in up.of("artifacts", flow_run["id"]) if (it["key"] or "").endswith(ending))
    return f"artifacts/artifact/{found['id']}"


def last_run(up):
    return load_run(list_runs(up.home)[-1])


@pytest.fixture(scope="module")
def regressed(up):
    """The night, started as the manual says, and the agent's flow run."""
    assert up.holdfire("nightly").returncode == 3
    assert up.holdfire("promote", "latest").returncode == 0
    write(up.home, "triage.sh", WORSE)
    variables = {**up.printed["variables"], "PREFECT_HOME": str(up.home / "client")}
    prefect = str(Path(sys.executable).with_name("prefect"))
    started = finish(start("deployment", "run", "nightly/nightly", program=prefect, home=up.home, variables=variables))
    night = up.ended(started.stdout.partition("UUID: ")[2].split()[0])
    return night, up.subflows(night["id"])[0], last_run(up).plan.run_id


def test_a_regressed_agents_run_says_so_although_its_own_gate_is_open(up, view, regressed):
    night, flow_run, run_id = regressed
    assert (flow_run["state_type"], flow_run["state_name"]) == ("FAILED", "REGRESSION")
    assert flow_run["state"]["message"].startswith("REGRESSION, against the promoted run ")
    (first,) = up.post("/flow_runs/filter", {"flow_runs": {"name": {"like_": list_runs(up.home)[0].name}}})
    assert (first["state_type"], first["state_name"]) == ("CANCELLED", "REVIEW"), "it had no baseline"
    page = view("gate", artifact(up, flow_run, "-gate"), "This run alone: GO_CANDIDATE", f"holdfire rerun {run_id}")
    assert page.texts("[data-testid=markdown-display] h1") == ["REGRESSION"]
    report = f"{up.printed['reports_url']}/runs/{run_id}/report.html"
    assert links(page) == {"s0": f"{report}#scenario=s0&agent=triage", "Open the report": report}
    assert links(view("agents", artifact(up, night, "nightly-agents"), "Pass rate")) == {"Report": report}
    assert links(view("changes", artifact(up, night, "nightly-changes"), "Baseline")) == {
        "s0": f"{report}#scenario=s0&agent=triage"
    }
    view("night", artifact(up, night, "nightly-report"), f"holdfire rerun {run_id}")
    view("compare", f"runs/flow-run/{flow_run['id']}?tab=TaskRuns", "compare / triage", "1 REGRESSION")


def test_rerun_takes_what_the_ui_shows(up, regressed):
    night, flow_run, run_id = regressed
    for reference in (flow_run["id"], flow_run["name"], night["id"]):
        assert up.holdfire("rerun", reference, "--failed").returncode == 2
        assert last_run(up).plan.rerun_of == run_id
    assert up.ended(up.start("rerun", run=flow_run["id"], failed=True))["state_name"] == "NO_GO"


def test_retry_starts_a_new_night_and_leaves_the_old_as_it_was(up, view, regressed):
    night = regressed[0]
    write(up.home, "triage.sh", ECHO)
    up.send("PATCH", f"/flow_runs/{night['id']}", {"name": "night of 2030-01-01 02:00"})
    up.post(f"/flow_runs/{night['id']}/set_state", {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}})
    query = {"flow_runs": {"idempotency_key": {"any_": [f"retry-2-of-{night['id']}"]}}}
    (new,) = wait_for(lambda: up.post("/flow_runs/filter", query))
    assert up.ended(new["id"])["state_name"] == "GO_CANDIDATE"
    old = up.ended(night["id"])
    assert (old["name"], old["state_name"]) == ("night of 2030-01-01 02:00", "NO_GO")
    assert (old["state"]["message"], len(up.subflows(night["id"]))) == (night["state"]["message"], 1)
    view("retried", f"runs/flow-run/{night['id']}?tab=Logs", old["name"])


def test_a_run_of_several_agents_shows_its_label_its_stages_and_text_as_text(up, view):
    agents = [write(up.home, "raises.sh", f"echo '{HOSTILE}' >&2; exit 1"), write(up.home, f"{LONG}.sh", ECHO)]
    flow_run = up.ended(up.start("evaluate", suites=["suite/s0.yaml"], agents=agents))
    report, path = (
        f"{up.printed['reports_url']}/runs/{last_run(up).plan.run_id}/report.html",
        f"runs/flow-run/{flow_run['id']}",
    )
    page = view("trials", artifact(up, flow_run, "-trials"), HOSTILE)
    assert page.evaluate("[...document.querySelectorAll('td a')].map(it => it.href)") == [
        f"{report}#trial=s0.{agent}.r0" for agent in ("raises", LONG)
    ]
    assert links(view("hostile", artifact(up, flow_run, "-gate"), HOSTILE)) == {"Open the report": report}
    page = view("logs", f"{path}?tab=Logs", "[s0 / raises] The agent logged")
    assert page.texts("[role=log] a") == []
    assert page.texts("[data-slot=tag-badge-group] > [data-slot=tag-badge-group-item]")[0] == "docker-local"
    view("tasks", f"{path}?tab=TaskRuns", "run agent: s0 / raises", "FAIL")
    view("details", f"{path}?tab=Details", "1 of 2 passed")
    assert flow_run["name"].startswith("s0.yaml / 2 agents (")
    view("runs", "runs", "REGRESSION", "docker-local")


def test_a_killed_run_leaves_no_task_running_and_says_how_to_finish_it(up):
    flow_run = up.start("evaluate", suites=["suite/s0.yaml"], agents=[write(up.home, "slow.sh", "sleep 600")])
    wait_for(lambda: sum(it["state_type"] == "RUNNING" for it in up.of("task_runs", flow_run)) == 2)
    labels = wait_for(lambda: "holdfire.resume" in (it := up.get(f"/flow_runs/{flow_run}")["labels"]) and it)
    os.kill(int(labels["holdfire.owner"].split("/")[2]), signal.SIGKILL)
    wait_for(lambda: up.ended(flow_run)["state_name"] == "INFRA_FAILURE")
    assert {it["state_name"] for it in up.of("task_runs", flow_run)} == {"INTERRUPTED"}
    assert f"holdfire resume {last_run(up).plan.run_id}" in up.get(f"/flow_runs/{flow_run}")["state"]["message"]
