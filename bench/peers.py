"""Runs every task of a peer's checkout with --substitute bundled, one cluster at a time, and prints the counts.

Each task's results are added to a file as it ends. Run the same command again to go on after an interruption.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from holdfire.cli.options import open_run
from holdfire.core.errors import HoldfireError
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites

TASK_FOLDERS = ("datasets/kubernetes-core", "tasks", ".")
EXPECTED = {"idle": "fail", "oracle": "pass"}
"""In the order of play: the idle trial then serves as the oracle's control."""


@dataclass(frozen=True)
class Result:
    """The last attempt of one agent at one task."""

    task: str
    agent: str
    status: str
    reason: str
    verifier: str | None
    """The status of the task's verifier, if it has one and the trial got that far."""
    seconds: float | None
    load: float
    run_id: str


Results = dict[tuple[str, str], Result]


def read_results(file: Path) -> Results:
    """A later line replaces an earlier one."""
    try:
        lines = [Result(**json.loads(line)) for line in file.read_text().splitlines()] if file.exists() else []
    except (OSError, ValueError, TypeError) as error:
        sys.exit(f"{file}: this is not a file of results ({error}). Remove it, or name another with --results.")
    return {(it.task, it.agent): it for it in lines}


def run(folder: Path, task: str, agents: list[str]) -> list[Result]:
    """The run is stored like any other."""
    command = [Path(sys.executable).with_name("holdfire"), "run", folder, f"--scenario={task}"]
    options = [*(f"--agent={it}" for it in agents), "--substitute=bundled", "--jobs=1", "--json"]
    done = subprocess.run([*command, *options], stdout=subprocess.PIPE, text=True)
    if not done.stdout or (report := json.loads(done.stdout))["interrupted"]:
        sys.exit(f"The run of {task} did not finish. Run this command again to go on from there.")
    records = open_run(report["run_id"]).iter_records()
    seconds = {it.id: it.duration_ms and round(it.duration_ms / 1000) for it in records}
    last = {trial["agent"]: trial for trial in sorted(report["trials"], key=lambda trial: trial["attempt"])}
    return [
        Result(
            task,
            agent,
            trial["status"],
            trial["reason"],
            next((it["status"] for it in trial["assertions"] if it["type"] == "peer_verifier"), None),
            seconds[trial["id"]],
            round(os.getloadavg()[0], 1),
            report["run_id"],
        )
        for agent, trial in last.items()
    ]


def agents_for(task: Scenario) -> list[str]:
    return [agent for agent in EXPECTED if agent != "oracle" or task.solution]


def counts(tasks: list[Scenario], results: Results, folder: Path) -> Iterator[str]:
    def count(group: list[Scenario], agent: str, status: str, of: str = "status") -> int:
        return sum(getattr(results.get((task.id, agent)), of, None) == status for task in group)

    if solved := [task for task in tasks if task.solution]:
        yield (
            f"{count(solved, 'oracle', 'pass')} of {len(solved)} tasks pass with their own solutions, "
            f"and {count(solved, 'idle', 'pass')} with idle."
        )
    unsolved = [task for task in tasks if not task.solution]
    top = [task for task in unsolved if (folder / task.id).is_dir()]
    for name, group in (("top-level", top), ("other", [task for task in unsolved if task not in top])):
        by_output = [task for task in group if task.peer and not task.peer.verifier]
        if group:
            yield (
                f"{count(group, 'idle', 'fail', of='verifier')} of {len(group)} {name} tasks set up and reach their "
                f"verifier, which fails idle. {count(by_output, 'idle', 'fail')} more have none, set up, and fail "
                f"idle by its output. {count(group, 'idle', 'pass')} pass with idle."
            )


def table(results: list[Result]) -> Iterator[str]:
    yield "| task | agent | status | seconds | reason, if it falls short |\n|---|---|---|---|---|"
    for it in results:
        reason = "" if it.status == EXPECTED[it.agent] else it.reason.replace("|", "\\|")
        yield f"| {it.task} | {it.agent} | {it.status} | {it.seconds or ''} | {reason} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("tasks", nargs="*", help="Run only these, in this order. The counts are of all tasks.")
    parser.add_argument("--results", type=Path, help="Default: .holdfire/peers-CHECKOUT.jsonl")
    parser.add_argument("--again", choices=("short", "all"), help="Also those that have a result: all, or the short.")
    parser.add_argument("--no-run", action="store_true", help="Only print what the file holds.")
    given = parser.parse_intermixed_args()
    folder = next((it for name in TASK_FOLDERS if (it := given.checkout / name).is_dir()), given.checkout)
    try:
        tasks = {task.id: task for task in load_suites([str(folder)]) if task.peer}
    except HoldfireError as error:
        sys.exit(str(error))
    if not tasks or (unknown := [name for name in given.tasks if name not in tasks]):
        sys.exit(f"{folder} has no task {', '.join(unknown) if tasks else 'at all'}. See `holdfire list scenarios`.")
    file = given.results or Path(".holdfire", f"peers-{given.checkout.resolve().name}.jsonl")
    results = read_results(file)

    def is_due(task: str, agent: str) -> bool:
        known = results.get((task, agent))
        return not known or given.again == "all" or (given.again == "short" and known.status != EXPECTED[agent])

    # Top-level tasks first, since the counts that matter are of those.
    order = given.tasks or sorted(tasks, key=lambda name: (not (folder / name).is_dir(), name))
    for name in () if given.no_run else order:
        if agents := [agent for agent in agents_for(tasks[name]) if is_due(name, agent)]:
            found = run(folder, name, agents)
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("a") as lines:
                lines.write("".join(f"{json.dumps(asdict(it))}\n" for it in found))
            results |= {(it.task, it.agent): it for it in found}

    planned = [(name, agent) for name, task in sorted(tasks.items()) for agent in agents_for(task)]
    played = [results[key] for key in planned if key in results]
    print(*table(played), "", *counts([*tasks.values()], results, folder), sep="\n")
    if len(played) < len(planned):
        print(f"{len(planned) - len(played)} of {len(planned)} trials have not been run.")
    return int(any(it.agent == "idle" and it.status == "pass" for it in played))


if __name__ == "__main__":
    sys.exit(main())
