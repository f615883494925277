"""Lets the model call tools until it answers."""

import json
import os
import sys
from typing import Any

from .conversation import ModelError
from .providers import open_conversation
from .tools import Toolbox

_SYSTEM = (
    "You operate infrastructure, through the tools that you are given. Nobody will reply to questions. "
    "When you have finished, reply without calling a tool."
)
_MOST_REMINDERS = 2


def opening(task: dict[str, Any]) -> str:
    facts = {key: value for key, value in task.items() if key not in ("prompt", "answer_format", "tools", "model")}
    lines = [f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in facts.items()]
    return "\n\n".join([task["prompt"], *lines, task["answer_format"]])


def main() -> str | None:
    """Returns why it gave up, if it did."""
    task, most_steps, reminders = json.load(sys.stdin), int(os.environ.get("LLM_MAX_STEPS", 50)), 0
    toolbox = Toolbox(task.get("tools", []))
    conversation = open_conversation(task["model"], _SYSTEM, toolbox.described)
    conversation.say(opening(task))
    for _ in range(most_steps):
        try:
            text, calls = conversation.step()
        except ModelError as error:
            return str(error)
        if text.strip():
            print(text.encode(errors="replace").decode(), flush=True)
        if calls:
            conversation.report([(call, toolbox.run(call.name, call.arguments)) for call in calls])
        elif '"decision"' in text or reminders == _MOST_REMINDERS:
            return None
        else:
            reminders += 1
            conversation.say(f"Call a tool, or give your answer. {task['answer_format']}")
    return f"the model had not finished after {most_steps} steps"


if __name__ == "__main__":
    sys.exit(main())
