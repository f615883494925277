"""What the makers of the logs share. Each runs a real tool, and asks that tool for its own counts."""

import json
import sys
from pathlib import Path

LOGS = Path(__file__).resolve().parent.parent / "logs"


def scrubbed(text):
    for path in (Path.cwd(), LOGS.parent, Path(sys.prefix), Path(sys.base_prefix), Path.home()):
        text = text.replace(str(path), "/redacted")
    return text


def save(name, text):
    (LOGS / name).parent.mkdir(parents=True, exist_ok=True)
    (LOGS / name).write_text(scrubbed(text).rstrip("\n") + "\n")


def save_counts(name, made_by, attempts, calls, input_tokens, output_tokens):
    path = LOGS / "counts.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    known[name] = {
        "made_by": made_by,
        "attempts": attempts,
        "calls": calls,
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
    }
    save(path.name, json.dumps(known, indent=2, sort_keys=True))
