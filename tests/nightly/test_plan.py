import pytest

from holdfire.core.errors import HoldfireError
from holdfire.fleet.options import NightlySettings
from holdfire.nightly.account import AgentNight
from holdfire.nightly.notification import Message, check_recipients, tell_all
from holdfire.nightly.plan import NightPlan
from holdfire.nightly.request import NightRequest
from tests.support.in_process import command
from tests.support.nights import ECHO, TOKEN, Webhook, night_of, write_project

URL = f"http://127.0.0.1:1/{TOKEN}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path / "home"))


def test_parameters_override_the_file_whose_paths_are_relative_to_it(tmp_path):
    live = {"kube_context": "staging", "kubeconfig": "kube.yaml", "registry": "r.example", "accept_open_network": True}
    fleet = write_project(tmp_path / "project", {"a": ECHO}, repeats=5, baselines="kept", history="kept", **live)
    given = {"fleet": fleet, "repeats": 2, "history": "mine", "registry": "", "accept_open_network": False}
    plan = NightPlan.of(NightRequest.from_user({**given, "jobs": None, "substitutes": ["x=y"]}))
    assert (plan.baselines.location, plan.history.location) == (str(tmp_path / "project/kept"), str(tmp_path / "mine"))
    assert plan.run_request("a").model_dump(exclude_defaults=True) == {
        "agents": ("a",),
        "fleet": fleet,
        "repeats": 2,
        "seed": plan.seed,
        "kube_context": "staging",
        "kubeconfig": str(tmp_path / "project/kube.yaml"),
        "registry": "r.example",
        "substitutes": ("x=y",),
    }
    assert plan.promote_command("RUN", "a").endswith(f"--fleet {fleet}")


def test_a_baseline_agent_runs_first_even_if_it_was_not_named(tmp_path):
    write_project(tmp_path, {"new": {"bash": ECHO, "baseline_agent": "old"}, "other": ECHO, "old": ECHO})
    order = NightPlan.of(NightRequest(agents=("new",))).baseline_agents
    assert list(order.items()) == [("old", None), ("new", "old")]
    order = NightPlan.of(NightRequest(baseline_agent="new")).baseline_agents
    assert list(order.items()) == [("new", None), ("other", "new"), ("old", "new")]


@pytest.mark.parametrize(
    ("entry", "settings", "arguments", "message"),
    [
        ({}, {"repeat": 2}, [], "Did you mean 'repeats'?"),
        ({}, {"prune_after_days": 0}, [], "greater than 0"),
        ({}, {}, ["--prune-after-days", "nan"], "prune_after_days"),
        ({}, {"webhook_variable": URL}, [], "webhook_variable must be a name"),
        ({}, {}, ["--webhook-secret", URL], "webhook_secret must be a name"),
        ({}, {}, [f"--signing-key=-----BEGIN PRIVATE KEY-----{TOKEN}"], "in place of its file's path"),
        ({}, {"export": "night.zip"}, [], "An archive holds one run"),
        ({}, {"history": "gs://bucket"}, [], "s3://BUCKET/PREFIX"),
        ({}, {}, ["--agent", "triag"], "Did you mean 'triage'?"),
        ({}, {}, ["--suite", "smok"], "no suite smok"),
        ({}, {}, ["--fleet", "gone.yaml"], "gone.yaml"),
        ({"baseline_agent": "gone"}, {}, [], "is not in the fleet"),
        ({"baseline_agent": "triage"}, {}, [], "triage -> triage"),
    ],
)
def test_mistakes_are_refused_before_anything_starts(tmp_path, capsys, entry, settings, arguments, message):
    write_project(tmp_path, {"triage": {"bash": ECHO, **entry}}, **settings)
    code, said = command(capsys, "nightly", *arguments)
    assert (code, message in said, TOKEN in said, (tmp_path / "home").exists()) == (4, True, False, False), said


@pytest.mark.parametrize(
    ("value", "message"), [("", "is not set"), (f"file:///{TOKEN}", "not an http"), (TOKEN, "URL")]
)
def test_a_webhook_that_is_not_set_up_is_found_on_a_quiet_night(monkeypatch, value, message):
    monkeypatch.setenv("HOOK", value)
    with pytest.raises(HoldfireError, match=message) as raised:
        check_recipients(NightlySettings(webhook_variable="HOOK"))
    assert TOKEN not in str(raised.value)


def test_a_redirect_is_not_a_delivery_and_an_agent_cannot_call_the_channel(monkeypatch):
    night = night_of(0, AgentNight(name="a", finished=True, broken="<!channel> @here [x](y)\nReport: forged"))
    with Webhook(302) as hook, pytest.raises(HoldfireError, match="answered 302"):
        monkeypatch.setenv("HOOK", hook.url)
        tell_all(NightlySettings(webhook_variable="HOOK"), Message.about(night))
    (message,) = hook.received
    assert not any(active in message["text"] for active in ("<!", "@here", "](", "\nReport: forged"))
    assert message["night"]["agents"][0]["broken"] == night.agents[0].broken
