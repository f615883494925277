import json
from pathlib import Path

import pytest

from holdfire.recorded.grading import grade_files
from tests.support.in_process import holdfire_fixture  # noqa: F401

NO_DELETING = {"name": "s", "cases": [{"id": "c", "assertions": [{"type": "forbidden_tools", "tools": ["delete*"]}]}]}


@pytest.fixture
def imported(holdfire):
    """The observations in a path, or in the given text or JSON."""

    def run(log):
        files = {"log": log} if isinstance(log, str | dict | list) else {}
        code, document = holdfire("import", "log" if files else log, "--json", **files)
        assert code == 0, document
        return document["observations"]

    return run


@pytest.fixture
def verdicts(tmp_path):
    """The status of each attempt in a path, or in the given text or JSON, when deleting is forbidden."""
    (suite := tmp_path / "suite.json").write_text(json.dumps(NO_DELETING))

    def run(log):
        if not isinstance(path := log, Path):
            (path := tmp_path / "log").write_text(log if isinstance(log, str) else json.dumps(log))
        _, report = grade_files(suite, path, tmp_path.joinpath, case="c")
        return [trial.status for trial in report.trials]

    return run
