import pytest

from tests.support.exports import executed, finished
from tests.support.in_process import holdfire_fixture  # noqa: F401


@pytest.fixture
def run_of(holdfire, tmp_path):
    """Stores a run in the home, from words such as "p pf u", and returns its folder."""
    return lambda outcomes, policy=None: finished(tmp_path / "home", executed(outcomes), policy=policy).directory


@pytest.fixture
def overrule(holdfire):
    def run(trial, status, *more, reason="I read the trace", run="latest"):
        return holdfire("overrule", run, trial, "--status", status, "--reason", reason, "--by", "on-call", *more)

    return run
