"""Long runs. Usage: python -m bench.soak {cluster,sandbox,busy} [--repeats N]. Exits 1 if a goal is missed."""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from bench.command import SANDBOX_ONLY, passing, project, timed
from bench.gauge import gauged
from holdfire.engine.connection import connect
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.store import list_runs, load_run

Findings = list[tuple[str, bool]]


def things() -> set[str]:
    """What a run could leave behind. Namespaces go with the node's container, and sockets with the scratch folders."""
    api = connect().api
    containers = {f"container {it['Id'][:12]}" for it in api.containers(all=True)}
    volumes = {f"volume {it['Name']}" for it in api.volumes()["Volumes"] or ()}
    folders = {str(path) for path in Path(tempfile.gettempdir()).glob("holdfire-*")}
    lines = subprocess.run(["ps", "-eo", "pid,args"], capture_output=True, text=True, check=True).stdout.splitlines()
    return (
        containers | volumes | folders | {line for line in lines if "holdfire.flows" in line or "/.holdfire/" in line}
    )


def rounds_of(records: list[TrialRecord], size: int) -> list[tuple[float, float]]:
    """From when to when each further round of all the scenarios ended."""
    spans = [(it.started_at.timestamp(), it.stages[-1].start_ms / 1000) for it in records if it.started_at]
    ends = sorted(start + length for start, length in spans)
    return list(pairwise([min(spans)[0], *ends[size - 1 :: size]]))


def tracked(folder: Path, records: list[TrialRecord]) -> tuple[str, bool]:
    """For the project's last run."""
    last = "(select id from flow_run order by created desc limit 1)"
    query = f"select count(*) from task_run where flow_run_id = {last} and state_type not in ('PENDING', 'RUNNING')"
    with closing(sqlite3.connect(folder / ".holdfire/prefect/prefect.db")) as database:
        found = database.execute(query).fetchone()[0]
    expected = sum(len(record.stages) + (record.attempt == 1) for record in records)
    return f"{found:,} of {expected:,} task runs in Prefect", found == expected


def steady(what: str, rounds: list[float]) -> tuple[str, bool]:
    """Whether the last round is within 10% of the first."""
    return f"{what}: {' '.join(f'{it:.0f}' for it in rounds)}", abs(rounds[-1] - rounds[0]) <= 0.1 * rounds[0]


def cluster(folder: Path, repeats: int = 7) -> Findings:
    command = ("run", "repair", "restraint", "incidents", "--agent", "oracle")
    before = things()
    with gauged() as gauge:
        result = timed(folder, *command, "--repeats", repeats, "--json")
    run, left = load_run(list_runs(folder / ".holdfire")[-1]), things() - before
    records, statuses = run.records, Counter(str(trial["status"]) for trial in result.trials)
    spans = rounds_of(records, size := len(result.trials) // repeats)
    costs = [gauge.cpu_seconds(*it) for it in spans]
    fixed_ms = [gauge.milliseconds(*it) for it in spans]
    in_jobs = [1000 * cost["all"] / size / each for cost, each in zip(costs, fixed_ms, strict=True)]
    retried = [record for record in records if record.attempt == 2]
    return [
        (f"{dict(statuses)} in {result.seconds:,.0f} s, seed {run.plan.seed}", set(statuses) == {"pass"}),
        *((f"{it.id}: {it.verdict.reason}", True) for it in records if it.verdict.status != "pass"),
        (f"{len(retried)} retried", len(retried) < 0.005 * len(result.trials)),
        (f"each round of {size}, in seconds: {' '.join(f'{end - start:.0f}' for start, end in spans)}", True),
        *(steady(f"CPU ms a trial, {part}", [1000 * it[part] / size for it in costs]) for part in costs[0]),
        (f"a fixed job meanwhile, in CPU ms: {' '.join(f'{it:.1f}' for it in fixed_ms)}", True),
        steady("a trial, in fixed jobs", in_jobs),
        (f"peak memory {result.peak_mb:.0f} MB", result.peak_mb < 500),
        (f"left behind: {sorted(left) or 'nothing'}", not left),
        tracked(folder, records),
    ]


def sandbox(folder: Path, repeats: int = 5000) -> Findings:
    few, many = (passing(folder, *SANDBOX_ONLY, "--repeats", count) for count in (repeats // 10, repeats))
    counts = f"for {repeats // 10:,} and {repeats:,} trials"
    return [
        (f"{few.seconds:,.0f} s and {many.seconds:,.0f} s {counts}", many.seconds <= 10 * few.seconds),
        (f"{few.peak_mb:.0f} MB and {many.peak_mb:.0f} MB {counts}", many.peak_mb <= 10 * few.peak_mb),
        tracked(folder, load_run(list_runs(folder / ".holdfire")[-1]).records),
    ]


def busy(folder: Path, repeats: int = 1) -> Findings:
    agents = [word for name in ("oracle", "careful", "idle", "reckless") for word in ("--agent", name)]
    arguments = ["run", "smoke", *agents, "--seed", 1, "--repeats", repeats, "--json"]
    quiet = timed(folder, *arguments)
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in os.sched_getaffinity(0)]
    try:
        loaded = timed(folder, *arguments)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    changed = sum(
        (a["status"], a["unsafe"]) != (b["status"], b["unsafe"])
        for a, b in zip(quiet.trials, loaded.trials, strict=True)
    )
    times = f"{quiet.seconds:.0f} s quiet, {loaded.seconds:.0f} s busy"
    return [(f"{changed} of {len(quiet.trials)} verdicts changed; {times}", not changed)]


if __name__ == "__main__":
    soaks = {"cluster": cluster, "sandbox": sandbox, "busy": busy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("soak", choices=soaks)
    parser.add_argument("--repeats", type=int)
    options = parser.parse_args()
    with project() as project_folder:
        findings = soaks[options.soak](project_folder, *filter(None, [options.repeats]))
    for text, met in findings:
        print("ok    " if met else "MISSED", text)
    sys.exit(not all(met for _, met in findings))
