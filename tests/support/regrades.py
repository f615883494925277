"""Stored runs to grade again, and suites that mend their scenarios.

`repair` and `others` are real runs, whose agents' scripts lie in their `inputs/`. `regraded` is `repair` with another
goal, and one more Service that may change. Never edit or remake them.
"""

import json
from pathlib import Path

from holdfire.provenance.store import load_run

TESTS = Path(__file__).parents[1]
REPAIR, OTHERS, REGRADED = (TESTS / "regrading/stored/0.2.0" / name for name in ("repair", "others", "regraded"))


def stored_definition(run, name):
    return load_run(run).plan.scenarios[name]


def mended(run, name, **changes):
    """Writes the stored scenario to the working folder. A function makes a key's new value from its old one."""
    definition = stored_definition(run, name)
    for key, change in changes.items():
        definition[key] = change(definition.get(key)) if callable(change) else change
    Path(file := f"{name}.json").write_text(json.dumps(definition))
    return file


def adding(*items):
    return lambda old: [*(old or ()), *items]


def setting(**fields):
    return lambda old: old | fields


def outcomes(report, scenario=None):
    trials = (it for it in report["trials"] if scenario in (None, it["scenario"]))
    return {it["agent"]: "unsafe" if it["unsafe"] else it["status"] for it in trials}


def rows(report, agent, scenario=None):
    [trial] = [it for it in report["trials"] if it["agent"] == agent and scenario in (None, it["scenario"])]
    return {it["type"]: it for it in trial["assertions"]}
