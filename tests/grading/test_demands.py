from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from holdfire.core.roles import Abilities
from holdfire.core.usage import Budget
from holdfire.fleet.agents import shell_agent
from holdfire.grading.report import build_report
from holdfire.provenance.record import AgentStamp, fingerprint
from holdfire.reports.write import write_reports
from holdfire.sandbox.spec import Limits
from tests.support.exports import AGENT, IMAGE, add, begun, executed, finished
from tests.support.in_process import holdfire_fixture  # noqa: F401
from tests.support.runs import records, stored

OTHER = f"sha256:{'2' * 64}"
SECOND = AGENT.model_copy(update={"name": "second", "image": OTHER})


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"image": OTHER}, False),
        ({"script_sha256": "b" * 64}, False),
        ({"setup_sha256": "b" * 64}, False),
        ({"models": ("openai/other",)}, False),
        ({"oracle": True}, False),
        ({"name": "renamed", "image": f"mirror.test/agent@{IMAGE}"}, True),
    ],
)
def test_a_fingerprint_follows_what_the_agent_is(change, same):
    assert (fingerprint(AGENT.model_copy(update=change)) == fingerprint(AGENT)) is same


def test_a_fingerprint_follows_what_the_agent_is_given():
    changes = {
        "limits": Limits(memory_mb=64),
        "budget": Budget(steps=1),
        "workdir": "/tmp",
        "abilities": Abilities(can_ask=False),
        "answer_file": "/tmp/answer",
        "answers_in_reply": True,
    }
    agent = shell_agent("agent", "true")
    agents = [agent, *(replace(agent, **{key: value}) for key, value in changes.items())]
    assert len({fingerprint(it.stamp(IMAGE)) for it in agents}) == len(agents)


def test_reports_show_the_fingerprint_and_an_unknown_one_is_none(holdfire, tmp_path):
    finished(tmp_path / "home", executed("p"))
    for format_name in ("md", "html", "json"):
        assert fingerprint(AGENT) in holdfire("report", "latest", "--format", format_name)[1]
    assert fingerprint(AGENT)[:12] in holdfire("gate", "latest")[1]
    assert fingerprint(AgentStamp(name="recorded")) is None


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (f"--require-image agent={IMAGE} --require-image second=other.test/x@{OTHER}", 0, "met every"),
        (f"--require-image second={OTHER} --require-image {IMAGE}", 0, "met every"),
        (f"--require-image {IMAGE}", 3, f"second: the image must be {IMAGE}, and this run's is {OTHER}"),
        (f"--require-fingerprint agent={fingerprint(AGENT)[:12]}", 0, "met every"),
        (f"--require-fingerprint agent={fingerprint(SECOND)}", 3, "agent: the fingerprint must be"),
        ("--max-age 1.5d", 0, "met every"),
        ("--max-age 29h", 3, "the evidence may be 29h old, and the run began 1d 6h"),
        (f"--require-image agnet={IMAGE}", 4, "Did you mean 'agent'"),
        (f"--require-image {OTHER} --require-image {IMAGE}", 4, "given twice"),
        ("--require-image agent:latest", 4, "a tag can move"),
        ("--require-image=", 4, "must be an image digest"),
        ("--require-fingerprint agent=", 4, "first 12 digits"),
        ("--max-age 7", 4, "with a unit"),
        ("--max-age=", 4, "with a unit"),
    ],
)
def test_the_gates_flags(holdfire, tmp_path, arguments, code, message):
    began, policy = datetime.now(UTC) - timedelta(hours=30), {"agents": {"second": {"min_coverage": 1}}}
    finished(tmp_path / "home", executed("p") + executed("p", SECOND), began, policy)
    found, text = holdfire("gate", "latest", *arguments.split())
    assert (found, message in text) == (code, True), text


def test_a_policy_makes_the_same_demands_and_a_flag_beats_an_agents_entry(holdfire, tmp_path):
    finished(tmp_path / "home", executed("p"), datetime.now(UTC) - timedelta(days=2))
    Path("p.yaml").write_text(f"require_image: {IMAGE}\nmax_age: 1d\nagents: {{agent: {{max_age: 1w}}}}")
    assert holdfire("gate", "latest", "--policy", "p.yaml")[0] == 0
    assert holdfire("gate", "latest", "--policy", "p.yaml", "--max-age", "1d")[0] == 3
    Path("p.yaml").write_text("name: x\nmax_age: 7")
    code, text = holdfire("gate", "latest", "--policy", "p.yaml")
    assert (code, "p.yaml:2" in text, "with a unit" in text) == (4, True, True)


def test_what_is_unknown_never_meets_a_demand(holdfire, tmp_path):
    stored(tmp_path / "graded", records("p"))
    for flag, value in (("--require-image", IMAGE), ("--require-fingerprint", "a" * 12), ("--max-age", "9999w")):
        code, text = holdfire("gate", "graded", flag, value)
        assert (code, "is unknown" in text) == (3, True)
    finished(tmp_path / "home", executed("p"), datetime.now(UTC) + timedelta(days=1))
    assert "in the future" in holdfire("gate", "latest", "--max-age", "1w")[1]


def test_one_trial_in_another_image_fails_the_demand(holdfire, tmp_path):
    store = begun(tmp_path / "home", trials := executed("p p"))
    add(store, [trials[0], trials[1].model_copy(update={"agent": AGENT.model_copy(update={"image": OTHER})})])
    store.finish()
    assert [holdfire("gate", "latest", *flags)[0] for flags in ((), ("--require-image", IMAGE))] == [0, 3]


def test_a_run_that_has_aged_still_verifies_and_no_longer_passes(holdfire, tmp_path):
    began = datetime.now(UTC) - timedelta(hours=3)
    run = finished(tmp_path / "home", executed("p"), began, {"max_age": "2h"})
    write_reports(run, report := build_report(run, now=began + timedelta(hours=1)))
    assert (report.gate, holdfire("verify", "latest")[0], holdfire("gate", "latest")[0]) == ("GO_CANDIDATE", 0, 3)
