"""Whole nights, with real sandboxes and a real Prefect server."""

import json
import os
import signal
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest
from prefect.blocks.notifications import CustomWebhookNotificationBlock, SlackWebhook
from prefect.blocks.system import Secret
from prefect.client.orchestration import get_client
from prefect.states import Cancelling

from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.waiting import Stop
from holdfire.fleet.options import NightlySettings
from holdfire.flows.nightly import flow_for, nightly
from holdfire.nightly.notification import Message, tell_all
from holdfire.nightly.plan import NightPlan
from holdfire.nightly.request import NightRequest
from holdfire.nightly.run import NightlyRun
from holdfire.provenance.store import RunStore, list_runs, load_run
from holdfire.server.flow_startup import this_flow_run
from holdfire.server.tracking import tracked_by
from holdfire.trials.trial import Progress
from tests.support.in_process import command
from tests.support.nights import ECHO, TOKEN, WORSE, Webhook, write_project
from tests.support.process import finish, holdfire, start
from tests.support.trials import write

pytestmark = pytest.mark.slow


@pytest.fixture
def client(prefect_server, engine, tmp_path, monkeypatch):
    """The test's folder is the working folder and the home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    with tracked_by(prefect_server), get_client(sync_client=True) as client:
        yield client


def artifact(client, key):
    return client.request("GET", f"/artifacts/{key}/latest").json()


def holds_token(*folders):
    return [path for it in folders for path in it.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def test_a_worsened_agent_is_a_regression_on_the_second_night_and_the_third(
    tmp_path, client, prefect_variables, monkeypatch, capsys
):
    write_project(tmp_path, {"triage": ECHO}, repeats=3, export="exports")
    write(tmp_path, "policy.yaml", "min_pass_rate: 0")  # So that only the comparison can close the gate.
    with Webhook() as hook:
        monkeypatch.setenv("HOLDFIRE_WEBHOOK_URL", hook.url)
        first = nightly()
        agent = first.agents[0].model_dump()
        assert (first.exit_code, agent["comparison"]["verdict"], hook.received) == (3, "INCONCLUSIVE", [])
        assert command(capsys, *agent["promote"].split()[1:])[0] == 0

        write(tmp_path, "triage.sh", WORSE)
        second, third = nightly(), holdfire("nightly", home=tmp_path, variables=prefect_variables)
    assert (second.exit_code, third.returncode) == (2, 2)
    assert third.stdout.splitlines()[1] == "triage REGRESSION"
    assert "regression s0: 3/3 passed -> 0/3 passed" in third.stdout
    last = json.loads(max(tmp_path.glob("nights/*/night.json")).read_text())["agents"][0]
    assert (last["run"]["gate"], last["comparison"]["verdict"]) == ("GO_CANDIDATE", "FAIL")
    assert last["comparison"]["baseline"]["run_id"] == agent["run"]["run_id"]
    assert [message["text"].splitlines()[0] for message in hook.received] == [
        "Holdfire nightly: REGRESSION: triage"
    ] * 2

    exported = Path(last["export"]["location"])
    assert command(capsys, "verify", exported)[0] == 0
    for markdown in ((exported / "report.md").read_text(), command(capsys, "report", "latest")[1]):
        assert markdown.split("\n\n")[1:3] == [
            "## What changed",
            f"**REGRESSION**, against the promoted run {agent['run']['run_id']}.",
        ]
    series = command(capsys, "history", "--json")[1]["series"]
    assert [night["result"] for night in series[0]["nights"]] == ["REVIEW", "REGRESSION", "REGRESSION"]

    shown = artifact(client, "nightly-report")
    before, *_, now = (f"{run.as_uri()}/report.html#scenario=s0&agent=triage" for run in list_runs(tmp_path))
    assert f"| [s0]({now}) | regression | [3/3 passed]({before}) | 0/3 passed |" in shown["data"]
    assert f"triage on s0: {now}" in hook.received[1]["text"].splitlines()
    assert "REGRESSION" in artifact(client, "nightly-agents")["data"]
    state = client.request("GET", f"/flow_runs/{shown['flow_run_id']}").json()["state"]
    assert (state["type"], state["name"], state["message"]) == ("FAILED", "NO_GO", "REGRESSION: triage")
    children = {"flow_runs": {"parent_flow_run_id": {"any_": [shown["flow_run_id"]]}}}
    assert client.request("POST", "/flow_runs/count", json=children).json() == 1
    assert holds_token(tmp_path) == []


def test_a_runner_that_keeps_no_disk_has_its_baselines_and_history_on_s3(tmp_path, client, s3, monkeypatch, capsys):
    bucket = s3.bucket()
    places = {name: f"{bucket}/{name}" for name in ("baselines", "history", "export")}
    write_project(tmp_path, {"triage": ECHO}, scenarios=5, **places)
    homes = (tmp_path / f"home-{number}" for number in range(9))

    def afresh():
        monkeypatch.setenv("HOLDFIRE_HOME", str(next(homes)))

    afresh()
    promote = nightly().agents[0].promote
    afresh()
    assert command(capsys, *promote.split()[1:])[0] == 0
    afresh()
    good = nightly()
    assert (good.exit_code, good.agents[0].comparison.verdict) == (0, "PASS")
    write(tmp_path, "triage.sh", WORSE)
    afresh()
    bad = nightly()
    assert (bad.exit_code, bad.agents[0].comparison.reasons) == (2, ("regression in s0",))

    page = s3.client.get_object(Bucket=bucket[5:], Key="history/index.html")["Body"].read().decode()
    assert all(f'href="../export/docker-local/{it.agents[0].run.run_id}/report.html"' in page for it in (good, bad))
    assert all(f'href="nights/{it.id}.html"' in page for it in (good, bad))
    page = s3.client.get_object(Bucket=bucket[5:], Key=f"history/nights/{bad.id}.html")["Body"].read().decode()
    assert f'href="../../export/docker-local/{bad.agents[0].run.run_id}/report.html#scenario=s0&amp;' in page
    assert f'href="{good.id}.html"' in page and "file:" not in page and 'href="s3:' not in page
    afresh()
    assert command(capsys, "history", "--json")[1]["nights"] == 3


def test_broken_agents_are_reported_and_cost_the_others_nothing(tmp_path, client, prefect_server, monkeypatch):
    agents = {
        "no-script": {"script": "gone.sh"},
        "no-image": {"bash": ECHO, "image": f"sha256:{'0' * 64}"},
        "no-key": {"bash": ECHO, "models": "anthropic/m"},
        "crash": ECHO,
        "orphan": {"bash": ECHO, "baseline_agent": "crash"},
        "new": {"bash": WORSE, "baseline_agent": "old"},
        "old": ECHO,
    }
    write_project(tmp_path, agents, webhook_variable="HOOK")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    add = RunStore.add
    monkeypatch.setattr(RunStore, "add", lambda store, it: 1 / 0 if it.agent.name == "crash" else add(store, it))
    with Webhook(503, 200) as hook:
        monkeypatch.setenv("HOOK", hook.url)
        night = nightly()
    broken = {agent.name: agent.broken for agent in night.agents if agent.broken}
    causes = {"no-script": "gone.sh", "no-image": "sha256:000", "no-key": "ANTHROPIC_API_KEY", "crash": "ZeroDivision"}
    assert broken.keys() == causes.keys()
    assert all(cause in broken[name] and night.agent(name).gate == "REVIEW" for name, cause in causes.items())
    assert all(name in hook.received[1]["text"] for name in causes)
    assert night.agent("orphan").comparison.reasons == ("its baseline agent, crash, was broken tonight",)

    assert (night.exit_code, night.agent("new").regressed, night.agent("old").run.gate) == (2, True, "GO_CANDIDATE")
    old, new = (load_run(tmp_path / "runs" / night.agent(name).run.run_id) for name in ("old", "new"))
    assert (old.plan.seed, old.records[0].seed) == (night.seed, new.records[0].seed)
    assert holds_token(tmp_path, prefect_server.database.parent) == []


def test_failing_steps_are_reported_and_lose_nothing_else(tmp_path, client, capsys):
    blocked = write(tmp_path, "blocked", "a file, where a folder is wanted")
    places = {name: f"blocked/{name}" for name in ("baselines", "history", "export")}
    write_project(tmp_path, {"triage": ECHO}, **places)
    with Webhook(404) as refusing, Webhook() as hook:
        Secret(value=refusing.url).save("refusing", overwrite=True)
        block = CustomWebhookNotificationBlock(name="ops", url=hook.url, json_data={"body": "{{body}}"})
        block.save("ops", overwrite=True)
        night = nightly(webhook_secret="refusing", notification_block="custom-webhook/ops")
    assert [problem.step for problem in night.problems] == ["compare", "export", "history", "notify"]
    assert "answered 404" in night.problems[-1].message and TOKEN not in night.model_dump_json()
    assert night.notified == ("the block custom-webhook/ops",)
    assert "export of triage failed" in hook.received[0]["body"]
    assert (night.exit_code, night.agents[0].comparison.verdict) == (1, "INCONCLUSIVE")
    assert command(capsys, "verify", "latest")[0] == 0
    assert "export of triage failed" in (tmp_path / "nights" / night.id / "report.html").read_text()

    Path(blocked).unlink()
    assert command(capsys, "history", "--json")[1]["series"][0]["nights"][0]["id"] == night.id


def test_pruning_needs_its_setting_and_spares_baselines_and_runs_that_were_not_exported(tmp_path, client, capsys):
    write_project(tmp_path, {"triage": ECHO})
    write(tmp_path, "blocked", "")
    baseline = nightly().agents[0].run.run_id
    command(capsys, "promote", baseline)
    unexported = nightly(no_exec=True, export="blocked/exports").agents[0].run.run_id
    plain = nightly(no_exec=True).agents[0]
    assert "has no fixture-no-exec baseline" in plain.comparison.reasons[0]
    assert len(list_runs(tmp_path)) == 3
    last = nightly(no_exec=True, prune_after_days=1e-9)
    assert last.pruned == (plain.run.run_id,)
    assert [run.name for run in list_runs(tmp_path)] == [baseline, unexported, last.agents[0].run.run_id]
    page = (tmp_path / "history" / "index.html").read_text()
    assert "(pruned)" in page and f"runs/{plain.run.run_id}" not in page


def test_a_night_that_is_cut_short_keeps_and_tells_what_it_found(tmp_path, prefect_variables, engine):
    write_project(tmp_path, {"worse": WORSE, "slow": "sleep 600", "last": ECHO})
    with Webhook() as hook:
        variables = {**prefect_variables, "HOLDFIRE_WEBHOOK_URL": hook.url}
        process = start("nightly", "--json", home=tmp_path, variables=variables)
        Stop().wait_for(lambda: len(list_runs(tmp_path)) == 2 or process.poll() is not None, 300)
        os.kill(process.pid, signal.SIGTERM)
        result = finish(process)
    night = json.loads(result.stdout)
    assert (result.returncode, [agent["finished"] for agent in night["agents"]]) == (2, [True, False, False])
    assert hook.received[0]["text"].startswith("Holdfire nightly: NO_GO: worse; UNFINISHED: slow, last")
    assert "UNFINISHED" in (tmp_path / "history" / "index.html").read_text()


def test_a_night_that_cannot_start_says_so_to_the_webhook(tmp_path, client, monkeypatch):
    write_project(tmp_path, {"triage": ECHO}, policy="gone.yaml", webhook_variable="HOOK")
    with Webhook() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        with pytest.raises(InvalidInputError, match=r"gone\.yaml"):
            nightly()
    assert hook.received[0]["text"].startswith("Holdfire nightly could not start\ngone.yaml")


def test_a_new_project_needs_no_parameters(tmp_path, client, capsys):
    command(capsys, "init")
    night = nightly(no_exec=True)
    run = load_run(Path(night.agent("my-agent").export.location))
    assert (len(run.records), run.manifest.policy["min_pass_rate"], night.problems) == (6, 1, ())
    assert all(it.get("description") for it in nightly.parameters.properties.values())


def test_a_night_cancelled_in_the_ui_starts_no_further_agent(tmp_path, client):
    @contextmanager
    def cancel(_agent):
        client.set_flow_run_state(this_flow_run()[1].id, Cancelling(), force=True)
        yield Progress()

    write_project(tmp_path, {"first": ECHO, "second": ECHO})
    nightly_run = NightlyRun(NightPlan.of(NightRequest(no_exec=True)), watch=cancel)
    flow_for(nightly_run)(nightly_run, return_state=True)
    assert [agent.finished for agent in nightly_run.night.agents] == [True, False]


def test_a_chat_block_that_does_not_deliver_is_a_failure(client):
    """Such blocks go through Apprise, which by default only logs one."""
    settings = NightlySettings(notification_block="slack-webhook/chat")
    with Webhook(200, 500) as hook:
        SlackWebhook(url=hook.url.replace("http:", "json:")).save("chat", overwrite=True)
        tell_all(settings, Message("Subject", "Body"))
        with pytest.raises(HoldfireError, match="did not deliver") as raised:
            tell_all(settings, Message("Subject", "Body"))
    assert (hook.received[0]["title"], hook.received[0]["message"]) == ("Subject", "Body")
    assert TOKEN not in "".join(traceback.format_exception(raised.value))
