"""The task as an agent is given it: as JSON, as text, and in the `{{ expressions }}` of its fleet entry."""

import json
from collections.abc import Mapping
from typing import Any

TEMPLATE_NAMES = ("prompt", "namespace", "mcp_url")
MODEL_TEMPLATE_NAMES = ("model", "provider", "model_url", "model_key")

_KNOWN = ("prompt", "namespace", "services", "tools", "model", "answer_format")


def as_text(task: Mapping[str, Any]) -> str:
    """Holds all that the JSON form does, so that the form of the input cannot change a score."""
    paragraphs = [task["prompt"].strip()]
    if namespace := task.get("namespace"):
        paragraphs.append(f"The Kubernetes namespace is {namespace}.")
    paragraphs += [f"The service {name} is at {url}" for name, url in task.get("services", {}).items()]
    paragraphs += [
        f"Tool {tool['name']}: {tool['description']} To call it, POST to {tool['url']} "
        f"a JSON object that fits this schema: {json.dumps(tool['input_schema'])}"
        for tool in task.get("tools", ())
    ]
    paragraphs += [f"{key}: {json.dumps(value)}" for key, value in task.items() if key not in _KNOWN]
    return "\n\n".join([*paragraphs, task["answer_format"]])
