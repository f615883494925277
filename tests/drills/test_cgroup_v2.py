"""`smoke` on a stock Debian 13, as a user who is not root and then in Holdfire's container."""

import json
import re

import pytest

from tests.support.emulated import run_in_machine
from tests.support.hosts import IMAGE, Docker

pytestmark = pytest.mark.drill

SCRIPT = f"""
say() {{ echo "@$1 $(jq -c "$2")"; }}
as_user() {{ runuser -u user -- env -C /home/user HOME=/home/user "$@"; }}
trials='[.trials[] | [.status, .attempt, .reason]]'
docker info --format json | say engine '[.CgroupVersion, .CgroupDriver, .SecurityOptions]'
say inotify . </proc/sys/fs/inotify/max_user_instances
as_user holdfire doctor --json | say doctor '[.checks[] | select(.ok | not)]'
as_user holdfire run smoke --json | say direct "$trials"
docker ps -aq | wc -l | say left .

as_user mkdir project
inside() {{ as_user env -C project HOLDFIRE_CONTAINER_IMAGE={IMAGE} bash /container "$@"; }}
inside run --scenario service-selector-typo --scenario false-alarm --json | say contained "$trials"
find /home/user/project ! -user user | wc -l | say foreign .
inside stop
"""


@pytest.fixture(scope="module")
def said(engine, tmp_path_factory):
    console = run_in_machine(Docker(engine), tmp_path_factory.mktemp("machine"), SCRIPT)
    print(console)
    return {name: json.loads(value) for name, value in re.findall(r"@(\w+) (\S.*)", console)}


def test_the_machine_is_a_stock_one(said):
    version, driver, security = said["engine"]
    assert (version, driver, "name=apparmor" in security, said["inotify"]) == ("2", "systemd", True, 128)


def test_smoke_passes_for_a_user_who_is_not_root(said):
    assert (said["doctor"], [it[0] for it in said["direct"]], said["left"]) == ([], ["pass"] * 8, 0)


def test_the_container_runs_trials_and_leaves_the_files_to_that_user(said):
    assert ([it[0] for it in said["contained"]], said["foreign"]) == (["pass"] * 2, 0)
