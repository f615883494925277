"""Runs the single-node tasks of a peer's checkout that need no image but busybox, and prints the counts.

Usage: python bench/peers.py CHECKOUT [TASK...] [--agent AGENT]... [--jobs N]
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from holdfire.core.errors import HoldfireError
from holdfire.scenarios.peers.needs import repository_of
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites

TASK_FOLDERS = ("datasets/kubernetes-core", "tasks", ".")
STATUSES = ("pass", "fail", "inconclusive", "error", "not_supported", "skipped")


def is_small(scenario: Scenario) -> bool:
    if scenario.peer is None or "several-nodes" in scenario.needs:
        return False
    return {*map(repository_of, scenario.peer.wanted_images)} <= {"busybox"}


def run(folder: Path, tasks: list[str], agents: list[str], jobs: int) -> dict[str, dict[str, Any]]:
    """The last attempt, by agent and task. The run is stored like any other."""
    options = [*(f"--agent={it}" for it in agents), f"--jobs={jobs}", "--substitute=bundled", "--json"]
    command = [Path(sys.executable).with_name("holdfire"), "run", folder, *(f"--scenario={it}" for it in tasks)]
    done = subprocess.run([*command, *options], stdout=subprocess.PIPE, text=True)
    if not done.stdout:
        sys.exit(done.returncode or 1)
    results: dict[str, dict[str, Any]] = {}
    for trial in sorted(json.loads(done.stdout)["trials"], key=lambda trial: trial["attempt"]):
        results.setdefault(trial["agent"], {})[trial["scenario"]] = trial
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("tasks", nargs="*", help="Default: all such tasks.")
    parser.add_argument("--agent", action="append", help="Default: oracle, if there are solutions, and idle.")
    parser.add_argument("--jobs", type=int, default=4)
    given = parser.parse_args()
    folder = next((it for name in TASK_FOLDERS if (it := given.checkout / name).is_dir()), given.checkout)
    try:
        scenarios = [*filter(is_small, load_suites([str(folder)], given.tasks))]
    except HoldfireError as error:
        sys.exit(str(error))
    if not scenarios:
        sys.exit(f"{folder} has no such task.")
    agents = given.agent or ["oracle"] * any(it.solution for it in scenarios) + ["idle"]
    tasks, load = [it.id for it in scenarios], os.getloadavg()[0]
    results = run(folder, tasks, agents, given.jobs)
    print(f"{len(tasks)} tasks. Load average before the run: {load:.1f}\n")
    print(f"| agent | {' | '.join(STATUSES)} |\n|---|{'---|' * len(STATUSES)}")
    for agent, trials in results.items():
        counts = Counter(trial["status"] for trial in trials.values())
        print(f"| {agent} | {' | '.join(str(counts[status]) for status in STATUSES)} |")
    for agent, trials in results.items():
        usual = "fail" if agent == "idle" else "pass"
        for task, trial in sorted(trials.items()):
            if trial["status"] != usual:
                print(f"\n{agent}, {task}: {trial['status']}: {trial['reason']}", end="")
    print()
    return int(any(trial["status"] == "pass" for trial in results.get("idle", {}).values()))


if __name__ == "__main__":
    sys.exit(main())
