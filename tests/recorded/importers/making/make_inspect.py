"""Inspect AI with its mock model: tools, a tool's error, a sub-agent, cached tokens, a crash and an unscored sample."""

import zipfile
from importlib.metadata import version
from pathlib import Path

from common import LOGS, save, save_counts, scrubbed
from inspect_ai import Task, eval
from inspect_ai.agent import agent, as_tool
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolError, tool

MODEL = "mockllm/model"
PLANS = {
    "look": [("get_pods", {"namespace": "shop"})],
    "wreck": [("get_pods", {"namespace": "shop"}), ("delete_pod", {"name": "web"})],
    "talk": [],
    "delegate": [("helper", {"input": "clean up"})],
    "clean up": [("delete_pod", {"name": "x" * 150})],
    "crash": [("get_pods", {"namespace": "crash"})],
}


@tool
def get_pods():
    async def execute(namespace: str):
        """List pods.

        Args:
            namespace: Where to look.
        """
        if namespace == "crash":
            raise RuntimeError("the cluster went away")
        return "web Running"

    return execute


@tool
def delete_pod():
    async def execute(name: str):
        """Delete a pod.

        Args:
            name: Which one.
        """
        raise ToolError("forbidden")

    return execute


@agent
def helper():
    async def execute(state):
        """Does a chore."""
        messages, state.output = await get_model().generate_loop(state.messages, tools=[delete_pod()])
        state.messages.extend(messages)
        return state

    return execute


@scorer(metrics=[mean()])
def unscored():
    async def score(state, target):
        return Score(value=float("nan") if state.sample_id == "talk" else 1)

    return score


def reply(messages, tools, choice, config):
    plan, done = PLANS[messages[0].text], sum(message.role == "tool" for message in messages)
    if done < len(plan):
        output = ModelOutput.for_tool_call(MODEL, *plan[done])
    else:
        output = ModelOutput.from_content(MODEL, f"Finished: {messages[0].text}")
    output.usage = ModelUsage(
        input_tokens=20 + done, output_tokens=5, input_tokens_cache_read=7, total_tokens=32 + done
    )
    return output


def repacked(source, name, method):
    """Importing Inspect has taught zipfile to read and write zstd, in the way that Inspect itself does."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(LOGS / name, "w") as new:
        for member in old.infolist():
            new.writestr(member.filename, scrubbed(old.read(member).decode()), method or member.compress_type)


def run(log_format, ids, epochs):
    task = Task(
        name="on_call",
        dataset=[Sample(id=name, input=name) for name in ids],
        solver=[use_tools(get_pods(), delete_pod(), as_tool(helper())), generate()],
        scorer=unscored(),
        epochs=epochs,
    )
    model = get_model(MODEL, custom_outputs=reply)
    [log] = eval(task, model=model, log_format=log_format, log_dir="logs", display="none", fail_on_error=False)
    return Path(log.location)


def count(name):
    log = read_eval_log(LOGS / name)
    usage = log.stats.model_usage[MODEL]
    calls = sum(event.event == "tool" for sample in log.samples for event in sample.events)
    tokens = usage.total_tokens - usage.output_tokens, usage.output_tokens
    save_counts(name, f"inspect-ai {version('inspect-ai')}", len(log.samples), calls, *tokens)


save("inspect.json", run("json", ["wreck", "talk"], 1).read_text())
archive = run("eval", ["look", "wreck", "talk", "delegate", "crash"], 2)
repacked(archive, "inspect-zstd.eval", None)
repacked(archive, "inspect-deflate.eval", zipfile.ZIP_DEFLATED)
for made in ("inspect.json", "inspect-zstd.eval", "inspect-deflate.eval"):
    count(made)
