"""The fleet file: what it accepts and refuses, and what its entries do in a real sandbox."""

import json
import subprocess
import sys

import pytest

from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.roles import Role
from holdfire.core.settings import Settings
from holdfire.core.status import Status
from holdfire.core.usage import Budget
from holdfire.engine.images import ensure_image, find_image
from holdfire.fleet.pinning import pinned
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox
from tests.support.agent_images import busybox_image
from tests.support.fleets import ANSWER, QUESTION, run_fleet, write_fleet
from tests.support.process import holdfire
from tests.support.provider import KEY, StandIn
from tests.support.trials import write

WRONG = '{"decision": "acted"}'
DIGEST = "sha256:" + "ab" * 32


def by_tool(answer):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "answer", "arguments": json.loads(answer)},
    }
    return f"curl -so /dev/null $MCP_URL -d '{json.dumps(call)}'"


@pytest.fixture(scope="module")
def bare_tag(engine):
    cache = Settings().cache
    return busybox_image(engine, ensure_toolbox(engine, ensure_image(engine, SANDBOX_IMAGE, cache), cache))


@pytest.fixture(scope="module")
def records(engine, bare_tag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    write(folder, "raw.txt", "{{ kept }}\n")
    ask = """curl -so /dev/null "$URL/chat/completions" -d '{"model": "m"}'"""
    agents = {
        "bare": {
            "image": find_image(engine, bare_tag),
            "command": "/bin/cat settings.txt /home/agent/raw.txt -",
            "workdir": "/etc/bare",
            "input": "text",
            "files": {
                "/etc/bare/settings.txt": "tools at {{ mcp_url }}\n",
                "~/raw.txt": {"copy_of": "raw.txt"},
                "a/b": ANSWER,
            },
            "answer_file": "a/b",
        },
        "argument": {"bash": 'printf "%s|" "$#" "$1" "$(cat)"', "input": "argument"},
        "no-file": {"bash": f"echo '{ANSWER}'; sleep 60 &", "answer_file": "/tmp/answer.json"},
        "reply": {
            "bash": f"{ask}; echo '{WRONG}'",
            "models": "openai/m",
            "environment": {"URL": "{{ model_url }}"},
            "answer": "last_reply",
        },
        "tool-last": {"bash": f"echo '{WRONG}'; sleep 1; {by_tool(ANSWER)}; echo bye"},
        "print-last": {"bash": f"{by_tool(ANSWER)}; echo '{WRONG}'"},
    }
    with StandIn(ANSWER) as provider:
        scenario = {**QUESTION, "prompt": "Is the shop up? $(id) 'x' {{ '{{ 1 + 1 }}' }}"}
        return run_fleet(folder, write_fleet(folder, agents, scenario), provider)


def test_an_image_with_no_shell_gets_its_files_and_the_task_as_text(records):
    record = records["bare"]
    assert record.verdict.status is Status.PASS, record.verdict.reason
    assert record.observation.output.startswith("tools at http://127.0.0.1:8002/mcp\n{{ kept }}\nIs the shop up?")
    assert "End your output with one JSON object" in record.observation.output
    assert record.observation.stderr == ""


def test_the_task_as_an_argument_stays_text_and_leaves_the_input_empty(records):
    output = records["argument"].observation.output
    assert output.startswith("1|Is the shop up? $(id) 'x' {{ 1 + 1 }}\n\nEnd your output") and output.endswith("||")


@pytest.mark.parametrize(
    ("agent", "status"),
    [("no-file", Status.INCONCLUSIVE), ("reply", Status.PASS), ("tool-last", Status.PASS), ("print-last", Status.FAIL)],
)
def test_the_answer_is_the_last_one_given_in_the_named_place(records, agent, status):
    assert records[agent].verdict.status is status, records[agent].observation


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{scirpt: a.sh}", "Did you mean 'script'"),
        ("{}", "Give one of script, command and bundled"),
        ("{script: gone.sh}", "There is no gone.sh"),
        ("{script: a.sh, suites: [gone]}", "There is no gone"),
        ("{script: a.sh, models: gpt-4.1}", "Write provider/NAME"),
        ("{script: a.sh, environment: {URL: '{{ modelurl }}'}}", "'modelurl' is undefined"),
        ("{script: a.sh, environment: {URL: '{{ model_url }}'}}", "With `models`"),
        ("{script: a.sh, environment: {A B: c}}", "letters, digits"),
        ("{script: a.sh, files: {../../../x: y}}", "cannot be used"),
        ("{script: a.sh, files: {/run/trial/input: y}}", "cannot be used"),
        ("{script: a.sh, files: {a: y, a/b: z}}", "both a file and a folder"),
        ("{script: a.sh, answer: last_reply}", "needs a model"),
        ("{script: a.sh, budget: {steps: -1}}", "greater than or equal to 0"),
        ("{command: 'agent | tee log'}", "no shell"),
        ("{bundled: lm}", "Did you mean 'llm'"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, entry, words):
    write(tmp_path, "a.sh", "true")
    fleet = write(tmp_path, "fleet.yaml", f"agents:\n  mine: {entry}\n")
    with pytest.raises(InvalidInputError) as caught:
        resolve(RunRequest(fleet=fleet))
    assert str(caught.value).startswith(f"{fleet}:2: ") and words in str(caught.value)


def test_a_key_pasted_in_place_of_its_variable_is_not_repeated(tmp_path):
    fleet = write_fleet(tmp_path, {"mine": {"bash": "true"}}, models={"openai/m": {"key_variable": KEY}})
    with pytest.raises(InvalidInputError, match="never the key itself") as caught:
        resolve(RunRequest(fleet=fleet))
    assert KEY not in str(caught.value)


def test_a_run_without_models_imports_no_model_code():
    program = "import sys, holdfire.trials.attempt; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "holdfire.trials.agent_execution" in loaded
    assert not {"boto3", "holdfire.gateway.models", "holdfire.llm.transport"} & set(loaded)


def test_each_agent_runs_its_own_suites_and_the_command_line_wins(tmp_path):
    mine = {"bash": "true", "role": "diagnose", "budget": {"steps": 5, "tokens": 9}, "environment": {"ON": True}}
    fleet = write_fleet(tmp_path, {"mine": mine, "other": {"bash": "true", "suites": ["smoke"]}})
    resolved = resolve(RunRequest(fleet=fleet, scenarios=("question", "false-alarm"), budget=Budget(steps=2)))
    assert [trial.name for trial in resolved.trials] == ["question / mine", "false-alarm / other"]
    agent = resolved.agents[0]
    assert (agent.abilities.role, agent.budget, agent.environment) == (
        Role.DIAGNOSE,
        Budget(steps=2, tokens=9),
        {"ON": "true"},
    )


def test_the_default_fleet_is_read_only_for_a_name_that_needs_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_fleet(tmp_path, {"mine": {"bash": "true"}})
    assert [trial.name for trial in resolve(RunRequest(agents=("mine",))).trials] == ["question / mine"]
    write(tmp_path, "fleet.yaml", "defaultNamespace: of-another-tool\n")
    assert [agent.name for agent in resolve(RunRequest()).agents] == ["careful"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [({"environment": {"TOKEN": KEY}}, "hold a model's real key"), ({"budget": {"cost_usd": 1}}, "has no price")],
)
def test_what_could_not_be_kept_is_refused_before_the_run(tmp_path, entry, words):
    fleet = write_fleet(tmp_path, {"mine": {"bash": "true", "models": ["openai/m"], **entry}})
    with StandIn("x") as provider, pytest.raises(HoldfireError, match=words) as caught:
        run_fleet(tmp_path, fleet, provider)
    assert KEY not in str(caught.value) and not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_pinning_changes_nothing_but_the_tags(tmp_path, encoding, end):
    lines = [
        "# Caf\u00e9: image: app:1",
        "agents:",
        "  a: &base {{command: app:1, image: '{0}'}}   # app:1",
        "  b: {{<<: *base, environment: {{image: app:1}}}}",
        "  c:",
        "    image: {0}",
        "    command: run",
        "",
    ]
    path = tmp_path / "fleet.yaml"
    path.write_bytes(end.join(lines).format("app:1").encode(encoding))
    content, pins = pinned(path, lambda _: DIGEST)
    assert content == end.join(lines).format(DIGEST).encode(encoding)
    assert [pin.line for pin in pins] == [3, 6]


def test_the_pin_command_asks_the_engine(engine, bare_tag, tmp_path):
    text = "agents:\n  bare: {{command: /bin/cat, image: '{}'}} # mine\n"
    write(tmp_path, "fleet.yaml", text.format(bare_tag))
    assert holdfire("pin", home=tmp_path).returncode == 0
    assert (tmp_path / "fleet.yaml").read_text() == text.format(find_image(engine, bare_tag))
    write(tmp_path, "fleet.yaml", text.format("holdfire-test/absent:1"))
    refused = holdfire("pin", home=tmp_path)
    assert refused.returncode == 4 and "fleet.yaml:2: The engine does not hold" in refused.stderr
