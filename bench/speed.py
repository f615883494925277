"""Holdfire, the floors and Inspect AI side by side. Usage: python -m bench.speed [--inspect PROGRAM]"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from bench.command import SANDBOX_ONLY, passing, project, timed
from bench.floors import bare_containers, bare_cycles
from holdfire.cluster.warm import offer_path
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine.connection import Engine, connect
from holdfire.engine.images import ensure_image
from holdfire.sandbox.images import SANDBOX_IMAGE

TRIALS = 48
SETTLING_SECONDS = 4
SHORT_COMMANDS = {"--help": 0.3, "list": 0.5, "validate smoke": 0.5}

Round = dict[str, float]
"""Seconds, by what was timed."""


def inspect_seconds(program: str, engine: Engine, folder: Path) -> float:
    """With its defaults, and a compose file like the one that it generates."""
    service = {"image": SANDBOX_IMAGE.tag, "x-local": True, "command": "tail -f /dev/null", "init": True}
    service |= {"network_mode": "none", "stop_grace_period": "1s"}
    (compose := folder / "compose.yaml").write_text(json.dumps({"services": {"default": service}}))
    (folder / "inspect_task.py").write_bytes(Path(__file__).with_name("inspect_task.py").read_bytes())
    command = [program, "eval", "inspect_task.py", "--model", "mockllm/model", "--display", "none"]
    command += ["-T", f"count={TRIALS}", "-T", f"compose={compose}", "--log-format", "json", "--log-dir", "logs"]
    began = time.monotonic()
    subprocess.run(command, cwd=folder, env={**os.environ, "DOCKER_HOST": engine.address}, check=True)
    seconds = time.monotonic() - began
    results = json.loads(max(folder.glob("logs/2*.json")).read_text())["results"]
    assert (results["completed_samples"], results["scores"][0]["metrics"]["accuracy"]["value"]) == (TRIALS, 1)
    return seconds


def when_warm(folder: Path, *arguments: object) -> float:
    """Once the cluster has booted and the server has caught up, as they would have between a user's commands."""
    assert Stop().wait_for(offer_path(folder / ".holdfire").exists, timeout=120)
    time.sleep(SETTLING_SECONDS)
    return passing(folder, *arguments).seconds


def one_round(inspect: str | None, engine: Engine, folder: Path) -> Round:
    """The machine's speed drifts, so times are compared only within a round."""
    took = {it: median(timed(folder, *it.split()).seconds for _ in range(11)) for it in SHORT_COMMANDS}
    took["smoke"] = passing(folder, "run").seconds
    took["cold"] = passing(folder, *SANDBOX_ONLY, "--repeats", TRIALS).seconds
    if inspect:
        took["peer"] = inspect_seconds(inspect, engine, folder)
    took["bare cycle"] = bare_cycles(engine, 24)
    took["bare container"] = bare_containers(engine, ensure_image(engine, SANDBOX_IMAGE, Settings().cache), 2 * TRIALS)
    timed(folder, "up")
    try:
        took["warm"] = when_warm(folder, *SANDBOX_ONLY, "--repeats", TRIALS)
        took["sandbox"] = (when_warm(folder, *SANDBOX_ONLY, "--repeats", 4 * TRIALS) - took["warm"]) / (3 * TRIALS)
        when_warm(folder, "run", "--scenario", "service-selector-typo", "--agent", "oracle")
        took["rerun"] = when_warm(folder, "rerun", "latest")
        took["cluster"] = (when_warm(folder, "run", "repair", "--agent", "oracle") - took["rerun"]) / 59
    finally:
        timed(folder, "down", "--keep-engine")
    return took


def row(resolved: str, figure: str, target: str = "", met: bool | None = None) -> None:
    print(f"| {resolved} | {figure} | {target} | {'' if met is None else 'yes' if met else 'no'} |")


def spread(values: list[float], digits: int = 1) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def print_table(rounds: list[Round]) -> None:
    def usual(name: str) -> float:
        return median(took[name] for took in rounds)

    def against_limit(resolved: str, name: str, limit: float) -> None:
        row(
            resolved, f"{spread([took[name] for took in rounds], 1 + (limit < 1))} s", f"{limit} s", usual(name) < limit
        )

    def against_peer(resolved: str, name: str, target: float) -> None:
        ratios = [took["peer"] / took[name] for took in rounds if "peer" in took]
        figure = f"{usual(name):.1f} s" + (f", {spread(ratios)} times faster" if ratios else "")
        row(resolved, figure, f"{target} times faster", median(ratios) >= target if ratios else None)

    def against_floor(resolved: str, name: str, floor: str, target: float) -> None:
        ratios = [took[name] / took[floor] for took in rounds]
        figure = f"{usual(name) * 1000:,.0f} ms, {spread(ratios)} times a {floor}'s {usual(floor) * 1000:,.0f} ms"
        row(resolved, figure, f"{target} times", median(ratios) <= target)

    print("| work | measured | target | met |\n|---|---|---|---|")
    if "peer" in rounds[0]:
        row(f"{TRIALS} samples of Inspect AI", f"{spread([took['peer'] for took in rounds])} s")
    against_peer(f"{TRIALS} sandbox-only trials, from nothing running", "cold", 2.5)
    against_peer(f"{TRIALS} sandbox-only trials, after `up`", "warm", 6)
    against_floor("each further sandbox-only trial", "sandbox", "bare container", 1.6)
    against_floor("each further trial of `repair` with `oracle`", "cluster", "bare cycle", 2.5)
    against_limit("`smoke` with `careful`, from nothing running", "smoke", 45)
    against_limit("rerun of one cluster scenario, after `up`", "rerun", 12)
    for command, limit in SHORT_COMMANDS.items():
        against_limit(f"`holdfire {command}`", command, limit)


def main(inspect: str | None, times: int) -> None:
    engine = connect()
    print(f"Docker {engine.version}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}\n", flush=True)
    with project() as folder:
        passing(folder, "run", "--scenario", "service-selector-typo", "--agent", "oracle")  # Builds what is missing.
        rounds = []
        for _ in range(times):
            rounds.append(one_round(inspect, engine, folder))
            print({name: round(seconds, 3) for name, seconds in rounds[-1].items()}, file=sys.stderr, flush=True)
    print_table(rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", help="Inspect AI's program. It needs Docker 24.0.6 or newer, and Compose.")
    parser.add_argument("--times", type=int, default=3, help="How many rounds. Each takes about 9 minutes.")
    main(**vars(parser.parse_args()))
