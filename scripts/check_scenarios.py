"""Runs `holdfire check` on a sample of the bundled cluster scenarios that rotates daily, taking changed ones first.

All of them take too long for CI, so run `holdfire check smoke repair restraint` after a change to many.

A scenario has changed if it resolves to something else than at the base commit, so a change to a shared app counts
for every scenario that uses it. The base is CI_BASE, else the merge base with origin/main, else the parent commit.
"""

import os
import random
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from holdfire.cli.main import invoke
from holdfire.core.errors import InvalidInputError
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites

SUITES = ("smoke", "repair", "restraint")
MOST_CHECKED = 4


def git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=False).stdout.strip()


def base_commit() -> str:
    merge_base = git("merge-base", "HEAD", "origin/main")
    on_a_branch = merge_base and merge_base != git("rev-parse", "HEAD")
    return os.environ.get("CI_BASE") or (merge_base if on_a_branch else git("rev-parse", "-q", "--verify", "HEAD~1"))


def scenarios_at(commit: str) -> list[Scenario]:
    """Empty, so that everything counts as changed, where they cannot be read."""
    with tempfile.TemporaryDirectory() as folder:
        git("archive", "--output", f"{folder}/old.tar", commit, "scenarios")
        try:
            with tarfile.open(f"{folder}/old.tar") as archive:
                archive.extractall(folder, filter="data")
            with mock.patch("holdfire.scenarios.workloads.BUNDLED", Path(folder, "scenarios")):
                return load_suites(
                    [str(path) for s in SUITES if (path := Path(folder, "scenarios/suites", s)).is_dir()]
                )
        except (OSError, tarfile.TarError, InvalidInputError):
            return []


def sample(ids: list[str], size: int) -> list[str]:
    return random.Random(datetime.now(UTC).toordinal()).sample(ids, min(size, len(ids)))


def main() -> int:
    os.chdir(Path(__file__).parents[1])
    current, base = load_suites(SUITES), base_commit()
    # The first commit with scenarios has nothing to be compared with. `holdfire check` proves all of them.
    earlier = scenarios_at(base) if base and git("ls-tree", base, "scenarios/suites") else current
    changed = [scenario.id for scenario in current if scenario not in earlier]
    rest = [scenario.id for scenario in current if scenario.id not in changed]
    chosen = sample(changed, MOST_CHECKED)
    others = sample(rest, MOST_CHECKED - len(chosen))
    print(f"Checking {len(chosen)} of {len(changed)} changed scenarios, and {len(others)} others.", flush=True)
    return invoke(["check", *SUITES, *(f"--scenario={scenario_id}" for scenario_id in chosen + others)])


if __name__ == "__main__":
    sys.exit(main())
