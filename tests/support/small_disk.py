"""A real file system of a few megabytes, in a mount namespace of its own."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.process import HOLDFIRE, finish, start

_IS_ROOT = os.geteuid() == 0


class SmallDisk:
    """Commands see it at `path`, and the test at `seen`."""

    def __init__(self, path, holder):
        self.path, self.seen = path, Path(f"/proc/{holder}/root{path}")
        self._entering = ["-t", holder, "-m", *([] if _IS_ROOT else ["-U", "--preserve-credentials"])]

    def fill(self, leaving=0):
        with (self.seen / "filler").open("ab", buffering=0) as filler:
            with suppress(OSError):
                while filler.write(bytes(1 << 20)):
                    pass
            filler.truncate(filler.tell() - leaving)

    def make_room(self):
        (self.seen / "filler").unlink()

    def start(self, *arguments, program=HOLDFIRE, **variables):
        """In the folder above the disk. The home is on the disk, unless HOLDFIRE_HOME is given."""
        variables = {"HOLDFIRE_HOME": str(self.path / "home"), **variables}
        command = [*self._entering, "env", "-C", self.path.parent, program, *arguments]
        return start(*command, home=self.path.parent, variables=variables, program="nsenter")

    def holdfire(self, *arguments, **variables):
        return finish(self.start(*arguments, **variables))


@pytest.fixture(name="disk")
def disk_fixture(tmp_path):
    (path := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=32m tmpfs "$0" && echo mounted && read -r _'
    command = ["unshare", "--mount", *["--map-root-user"] * (not _IS_ROOT), "sh", "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield SmallDisk(path, holder.pid)
