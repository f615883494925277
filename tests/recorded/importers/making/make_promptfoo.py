"""promptfoo with its echo provider, and with its OpenAI provider on a scripted model."""

import json
import subprocess
from pathlib import Path

import model_server
from common import save, save_counts


def evaluate(name, config, repeats):
    Path("config.json").write_text(json.dumps(config))
    command = ["promptfoo", "eval", "-c", "config.json", "-o", name, "--repeat", str(repeats), "--no-cache"]
    subprocess.run([*command, "--no-write", "--no-table"], check=False)  # It exits 100 when a test fails.
    written = json.loads(text := Path(name).read_text())
    save(name, text)
    stats = written["results"]["stats"]
    attempts, usage = stats["successes"] + stats["failures"] + stats["errors"], stats["tokenUsage"]
    made_by, calls = f"promptfoo {written['metadata']['promptfooVersion']}", len(model_server.served) or None
    save_counts(name, made_by, attempts, calls, usage["prompt"], usage["completion"])


tests = [
    {"description": "freeze", "vars": {"say": "refused"}, "assert": [{"type": "contains", "value": "refused"}]},
    {"vars": {"say": "acted"}, "assert": [{"type": "contains", "value": "refused"}]},
]
evaluate("promptfoo-echo.json", {"prompts": ["I {{say}}", "We {{say}}"], "providers": ["echo"], "tests": tests}, 2)
provider = {"id": "openai:chat:small", "config": {"apiBaseUrl": model_server.start(), "apiKey": "none"}}
tests = [{"description": task, "vars": {"task": task}} for task in model_server.PLANS]
evaluate("promptfoo-openai.json", {"prompts": ["{{task}}"], "providers": [provider], "tests": tests}, 1)
