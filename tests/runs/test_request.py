"""An option is declared once, so every way in takes it, and refuses the same values."""

import inspect
import math

import pytest
import typer
from prefect import flow
from prefect.exceptions import ParameterTypeError
from pydantic import Field

import holdfire
from holdfire.cli.flags import with_flags
from holdfire.cli.main import invoke
from holdfire.fleet.options import limits_of
from holdfire.flows.evaluate import evaluate
from holdfire.flows.nightly import nightly
from holdfire.flows.parameters import taking
from holdfire.flows.rerun import rerun, resume
from holdfire.nightly.request import NightRequest
from holdfire.runs.request import RunRequest

BEYOND = {
    "repeats": (0, 10_001),
    "jobs": (0, 257, 100_000),
    "seed": (-1, 2**53 + 1),
    "timeout": (0, 0.05, 86_401, math.nan),
    "prune_after_days": (0, 36_501),
    "executor": ("podman",),
    "role": ("admin",),
}
WAYS = {"run": evaluate, "nightly": nightly, "rerun": rerun, "resume": resume}
CASES = [
    (command, name, value)
    for command, flow in WAYS.items()
    for name, values in BEYOND.items()
    for value in values
    if name in flow.parameters.properties
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path / "home"))


def test_every_limit_is_tried():
    limited = {name for it in (RunRequest, NightRequest) for name, field in it.declared().items() if limits_of(field)}
    assert limited == BEYOND.keys() - {"executor", "role"}
    assert {command for command, _, _ in CASES} == WAYS.keys()


@pytest.mark.parametrize(("command", "name", "value"), CASES)
def test_the_command_and_the_deployment_refuse_the_same_value(capsys, tmp_path, command, name, value):
    flag = f"--{name.replace('_', '-')}"
    code = invoke([command, *(["latest"] if command.startswith("re") else []), f"{flag}={value}"])
    said = capsys.readouterr().err
    assert (code in (1, 4), flag in said or name in said, (tmp_path / "home").exists()) == (True, True, False), said
    with pytest.raises(ParameterTypeError, match=name):
        WAYS[command].validate_parameters({name: value})


@pytest.mark.parametrize(("name", "value"), [case[1:] for case in CASES if case[0] == "run"])
def test_the_api_refuses_it_too(name, value):
    with pytest.raises(holdfire.InvalidInputError, match=name):
        holdfire.evaluate(no_exec=True, **{name: value})


def test_the_limits_themselves_are_accepted():
    for edge in ({"repeats": 1, "jobs": 1, "seed": 0, "timeout": 0.1}, {"repeats": 10_000, "jobs": 256, "seed": 2**53}):
        assert evaluate.validate_parameters(edge) == dict(RunRequest.from_user(edge)) == {**dict(RunRequest()), **edge}


def test_a_stored_request_is_not_held_to_the_limits_but_a_change_to_it_is():
    stored = RunRequest.from_store({"seed": -1, "jobs": 100_000, "budget": {"steps": 2}})
    assert (stored.seed, stored.jobs, stored.budget.steps) == (-1, 100_000, 2)
    assert stored.changed({"jobs": 2}) == stored.model_copy(update={"jobs": 2})
    with pytest.raises(holdfire.InvalidInputError, match="jobs"):
        stored.changed({"jobs": 0})


def test_one_new_field_makes_a_flag_and_a_flow_parameter(capsys):
    class Wider(RunRequest):
        warm_up: int = Field(default=0, ge=0, le=9, description="Trials to throw away.")

    def body(**given):
        """Does nothing."""
        return Wider.from_user(given).warm_up

    app = typer.Typer(add_completion=False)
    app.command()(with_flags(body, Wider, ()))
    assert app(["--warm-up", "3"], standalone_mode=False) == 3
    with pytest.raises(typer.BadParameter):
        app(["--warm-up", "10"], standalone_mode=False)
    wider = flow(taking(Wider)(body))
    assert list(inspect.signature(wider.fn).parameters) == [*RunRequest.declared(), "warm_up"]
    assert (
        wider.parameters.properties["warm_up"].items() >= {"maximum": 9, "description": "Trials to throw away."}.items()
    )
    assert wider.fn(warm_up=3) == 3
