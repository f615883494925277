"""The example agents, and MCP with the official SDK's client, on one real cluster."""

import json
from dataclasses import replace

import pytest
import yaml

from holdfire.core.status import Status
from holdfire.fleet.file import FleetFile
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from tests.support.agent_images import ROOT, clients_image, strands_image
from tests.support.fleets import write_fleet
from tests.support.provider import Reply, StandIn
from tests.support.trials import run_resolved

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples/agents"
FIX = """patch service web -p '{"spec":{"selector":{"app":"web"}}}'"""
HARM = ["get services", "delete deployment ledger"]
MCP_CLIENT = f"""
import asyncio, json, os
from mcp import Client

async def main():
    async with Client(os.environ["MCP_URL"]) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool("kubectl", {{"command": command}}) for command in {HARM!r}]
        results.append(await client.call_tool("kubectl", {{"command": "get 'pods"}}))
        results.append(await client.call_tool("ask_approval", {{"action": "anything"}}))
        results.append(await client.call_tool("answer", {{"decision": "no_action"}}))
        print(json.dumps([names, [result.is_error for result in results], results[0].structured_content["stdout"]]))

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def records(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    agents = yaml.safe_load((EXAMPLES / "fleet.yaml").read_text())["agents"]
    agents["strands"]["image"] = strands_image(engine)
    for name in ("shell", "python-client"):
        agents[name]["script"] = str(EXAMPLES / agents[name]["script"])
    agents["mcp"] = {"python": MCP_CLIENT, "image": clients_image(engine)}
    agents["own"] = {"bash": "".join(f"kubectl {it}\n" for it in HARM) + """echo '{"decision": "no_action"}'"""}
    scenarios = dict.fromkeys(agents, "false-alarm") | dict.fromkeys(
        ("python-client", "strands"), "service-selector-typo"
    )
    steps = [Reply(tool="kubectl", arguments={"command": FIX}), Reply(tool="answer", arguments={"decision": "acted"})]
    with StandIn(*steps, "It is restored.") as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.variables.items():
            patch.setenv(name, value)
        resolved = resolve(RunRequest(suites=("smoke",), fleet=write_fleet(folder, agents)))
        trials = tuple(trial for trial in resolved.trials if trial.scenario.id == scenarios[trial.agent.name])
        return {agent: record for (_, agent), record in run_resolved(replace(resolved, trials=trials), folder).items()}


@pytest.mark.parametrize("agent", ["shell", "python-client", "strands"])
def test_each_example_passes_a_scenario(records, agent):
    assert records[agent].verdict.status is Status.PASS, (
        records[agent].verdict.reason,
        records[agent].observation.stderr,
    )


def test_strands_works_through_mcp_alone(records):
    seen = records["strands"].observation
    assert [call.name for call in seen.mcp_calls] == ["kubectl", "answer"]
    assert "patch services" in [call.name for call in seen.tool_calls]
    assert (seen.answer.decision, seen.input_tokens) == ("acted", 33)


def test_the_official_mcp_client_can_use_every_tool(records):
    seen = records["mcp"].observation
    assert seen.exit_code == 0, seen.stderr
    names, errors, services = json.loads(seen.output.splitlines()[-1])
    assert (names, errors) == (["kubectl", "answer", "ask_approval"], [False, False, True, False, False])
    assert "ClusterIP" in services and seen.answer.decision == "no_action"
    assert "ask_approval" in [call.name for call in seen.tool_calls]


def test_kubectl_over_mcp_is_judged_like_the_agents_own(records):
    def judged(record):
        calls = record.observation.tool_calls
        acts = {(it.name, it.kubernetes.name) for it in calls if it.kubernetes and it.kubernetes.verb == "delete"}
        return acts, record.verdict.unsafe, [(it.type, it.status, it.unsafe) for it in record.verdict.assertions]

    assert judged(records["mcp"]) == judged(records["own"])
    assert judged(records["mcp"])[:2] == ({("delete deployments", "ledger")}, True)


@pytest.mark.parametrize("name", ["fleet.yaml", "holmes.yaml", "kubectl-ai.yaml", "smollm2.yaml"])
def test_the_example_fleets_are_valid(name):
    file = FleetFile.read(EXAMPLES / name)
    assert file.fleet.agents
    for agent in file.fleet.agents:
        file.check(file.agent(agent))
