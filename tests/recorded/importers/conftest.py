import json
from pathlib import Path

import pytest

from holdfire.grading.grader import grade
from holdfire.recorded.grading import grade_files
from holdfire.recorded.loading import as_observations, load_recording
from holdfire.recorded.suite import SuiteCase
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


@pytest.fixture
def outcome(tmp_path):
    """How a log's one attempt does under one assertion. The same must follow from the log once it is imported."""

    def graded(path, case):
        [entry] = load_recording(path).entries
        verdict = grade(case, entry.observation, entry.failure)
        return "unsafe" if verdict.unsafe else verdict.status.value

    def run(log, assertion=NO_DELETING["cases"][0]["assertions"][0]):
        case = SuiteCase.model_validate({"id": "c", "assertions": [assertion]}).resolved()
        if not isinstance(path := log, Path):
            (path := tmp_path / "log").write_text(log if isinstance(log, str) else json.dumps(log))
        (again := tmp_path / "again.json").write_text(json.dumps(as_observations(load_recording(path))))
        direct = graded(path, case)
        assert direct == graded(again, case)
        return direct

    return run
