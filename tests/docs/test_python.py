"""Every Python example in the manual runs.

Only the trials are left out: `evaluate` checks its arguments as it always does, and is then handed a stored run.
"""

import inspect
import traceback

import pytest

from holdfire.assertions.base import Assertion, Finding, check
from holdfire.core.errors import InvalidInputError
from holdfire.evidence.observation import Observation
from tests.support.manual import for_each_example
from tests.support.runs import records, stored

ARGUMENTS = {"image": "example.test/agent:1", "baseline": "baseline"}
"""For the parameters of the examples' flows."""


@pytest.fixture(params=["p p p", "p f u"], ids=["open gate", "closed gate"])
def execute(request, tmp_path, monkeypatch):
    """Once for each kind of result, so that both sides of an example's `if` are reached."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path / "home"))
    stored(tmp_path / "baseline", records("p p p"))
    run = stored(tmp_path / "candidate", records(request.param))
    monkeypatch.setattr("holdfire.api.process.run_request", lambda _request: run.directory)
    return run_example


def run_example(text):
    try:
        exec(compile(text, "example", "exec"), names := {"__name__": "example"})
        for defined in [it for it in names.values() if getattr(getattr(it, "fn", it), "__module__", "") == "example"]:
            use(defined)
    except (SystemExit, RuntimeError) as error:
        if traceback.extract_tb(error.__traceback__)[-1].filename != "example":  # Its own way to report a closed gate.
            raise


def use(defined):
    if hasattr(defined, "fn"):
        defined.fn(**{name: ARGUMENTS[name] for name in inspect.signature(defined.fn).parameters})
    elif inspect.isclass(defined) and issubclass(defined, Assertion):
        spec = defined(**{name: it.annotation() for name, it in defined.model_fields.items() if it.is_required()})
        assert all(isinstance(check(spec, it), Finding) for it in (Observation(), Observation(output="two words")))


@for_each_example("python")
def test_every_example_runs(example, execute):
    execute(example.text)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("import holdfire\nholdfire.evaluate('smoke', repeat=3)", (TypeError, InvalidInputError)),
        ("import holdfire\nholdfire.evaluate('smoke').verdict", AttributeError),
    ],
)
def test_a_wrong_example_would_be_found(text, error, execute):
    with pytest.raises(error):
        execute(text)
