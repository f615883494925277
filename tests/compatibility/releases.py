"""The folders that `record.py` made, one for each release. Never edit them: a failure here is a promise broken."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.process import holdfire

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
assert RELEASES, "With no release, pytest would skip every test here."

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def copy_of(sample, folder):
    return shutil.copytree(sample, folder, dirs_exist_ok=True)


def run_in(project, *arguments, variables=None):
    """With the home where a user has it."""
    return holdfire(*arguments, home=project, variables={"HOLDFIRE_HOME": ".holdfire", **(variables or {})})
