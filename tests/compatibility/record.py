"""Records what a release does, in the folder beside this file that is named for its version.

Make that folder, copy `project/` and `plugin/` into it from the last release's, and add to them what is new. Then run
this file with the Python in which the release is installed. It needs no Docker engine. A recording is never made again.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL

from interface import FLOWS, PLUGIN_NAMES, describe_commands, describe_flow, describe_name

import holdfire

RELEASE = Path(__file__).absolute().with_name(holdfire.__version__)
HOLDFIRE = str(Path(sys.executable).with_name("holdfire"))
COMMAND_LINES = (
    "--version",
    "no-such-command",
    "run --no-exec --repeets 2",
    "run --no-exec --repeats 0",
    "run --no-exec --seed -1",
    "run --no-exec --role no-such-role",
    "run --no-exec no-such-suite",
    "run --no-exec --budget no-such-budget=1",
    "run --no-exec --policy fleet.yaml",
    "resume no-such-run --jobs 100000",
    "resume no-such-run",
    "nightly --no-exec --repeats 0",
    "nightly --no-exec --fleet policy.yaml",
)
# The API of 0.1.0 stored values that its command refused.
OUT_OF_RANGE = """import holdfire
scenarios = ["service-selector-typo", "mean-latency"]
holdfire.evaluate(["smoke", "claims"], scenarios=scenarios, no_exec=True, repeats=4, seed=-1, jobs=100000)
"""


@contextmanager
def project():
    """A copy in a folder that is gone afterwards, since a run stores the path of the one that it began in."""
    with tempfile.TemporaryDirectory(prefix="project-", dir="/tmp") as folder:
        yield shutil.copytree(RELEASE / "project", Path(folder), dirs_exist_ok=True)


def start(command, folder, stderr=None):
    inherited = {key: it for key, it in os.environ.items() if not key.startswith(("HOLDFIRE_", "PREFECT_"))}
    return subprocess.Popen(command, cwd=folder, env=inherited, stdin=DEVNULL, stdout=DEVNULL, stderr=stderr)


def write_json(name, document):
    """With each innermost list or mapping on one line."""
    text = json.dumps(document, indent=1)
    text = re.sub(r"\[\n[^\n]*(?:\n +\"[^\n]*)*\n +\]", lambda found: json.dumps(json.loads(found[0])), text)
    text = re.sub(r"\{\n +\"required\": (?s:.*?)\n +\}", lambda found: json.dumps(json.loads(found[0])), text)
    (RELEASE / name).write_text(f"{text}\n")


def record_interface():
    names = [*(f"holdfire.{name}" for name in holdfire.__all__), *PLUGIN_NAMES]
    write_json("names.json", {path: describe_name(path) for path in names})
    write_json("flows.json", {path: describe_flow(path) for path in FLOWS})
    write_json("commands.json", describe_commands())
    with project() as folder:
        codes = {line: start([HOLDFIRE, *line.split()], folder, DEVNULL).wait() for line in COMMAND_LINES}
    write_json("exit-codes.json", codes)


def press_ctrl_c(process):
    process.send_signal(signal.SIGINT)


def kill_its_child(process):
    """`holdfire.evaluate` runs in one. Asked to stop, it would finish the trials that had begun, which is all."""
    [child] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(child), signal.SIGKILL)


def record_interrupted(name, command, stop, after):
    """Calls `stop` once `after` trials are stored. Nothing is executed, so no image's digest is stored."""
    with project() as folder:
        home = folder / ".holdfire"
        with start(command, folder) as process:
            while len(list(home.glob("runs/*/records/*.json"))) < after:
                assert process.poll() is None, f"{name} ended by itself"
                time.sleep(0.001)
            stop(process)
        stored = len(list(home.glob("runs/*/records/*.json")))
        planned = sum(path.read_text().count('"repeat":') for path in home.glob("runs/*/plan.json"))
        assert stored < planned, f"{name} finished before it was stopped. Record again."
        drawn = shutil.ignore_patterns(".*", "*.html", "*.md", "*.xml", "*.sarif")
        for part in ("runs", "nights", "history"):
            if (home / part).exists():
                shutil.copytree(home / part, RELEASE / "interrupted" / name / part, ignore=drawn)


def main():
    if (RELEASE / "init").exists():
        sys.exit(f"{RELEASE} is already recorded.")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # If it were ignored, the commands would ignore it too.
    subprocess.run([HOLDFIRE, "init", RELEASE / "init"], check=True, stdout=DEVNULL)
    record_interface()
    options = ["--fleet", "fleet.yaml", "--no-exec", "--jobs", "1"]
    record_interrupted("fleet", [HOLDFIRE, "run", *options, "--policy", "policy.yaml"], subprocess.Popen.kill, after=7)
    record_interrupted("out-of-range", [sys.executable, "-c", OUT_OF_RANGE], kill_its_child, after=1)
    record_interrupted("night", [HOLDFIRE, "nightly", *options, "--agent", "scripted"], press_ctrl_c, after=5)
    for path in filter(Path.is_file, RELEASE.rglob("*")):
        for private in (sys.prefix, Path(holdfire.__file__).parents[1], RELEASE):
            assert os.fsencode(private) not in path.read_bytes(), f"{path} names {private}"


if __name__ == "__main__":
    main()
