"""A program that was written against a release keeps working. Additions are allowed, if they are optional."""

import json
from importlib import import_module

import pytest

import holdfire
from tests.compatibility.interface import describe_commands, describe_flow, describe_name, load
from tests.compatibility.releases import RELEASES, copy_of, each_release, recorded, run_in

_MAY_GROW = ("attributes", "bases", "choices", "types")
_LIMITS = ("choices", "range")


def breaks(then, now, path=""):
    """What a caller could rely on in `then`, and cannot in `now`."""
    for key, old in then.items():
        place, new = f"{path} {key}".strip(), now.get(key)
        if key not in now:
            yield f"{place} is gone"
        elif isinstance(old, dict) and key != "default":
            yield from breaks(old, new, place)
        elif not _honours(key, old, new):
            yield f"{place} was {old!r} and is {new!r}"
    for key, new in now.items():
        if key not in then and isinstance(new, dict) and new.get("required"):
            yield f"{path} {key} is new and required"
        elif key not in then and key in _LIMITS and "required" in then:
            yield f"{path} {key} is a new limit"


def assert_kept(then, now):
    found = list(breaks(then, now))
    assert not found, "\n".join(found)


def _honours(key, old, new):
    if key in _MAY_GROW:
        return set(old) <= set(new)
    return old == new or (key == "required" and not new)


@pytest.mark.parametrize(
    ("then", "now", "found"),
    [
        ({"a": {"required": True}}, {"a": {"required": False, "default": 1}, "b": {"required": False}}, []),
        ({"a": {"choices": ["x"]}}, {"a": {"choices": ["y", "x"]}}, []),
        ({"a": {"choices": ["x", "y"]}}, {"a": {"choices": ["x"]}}, ["a choices was ['x', 'y'] and is ['x']"]),
        ({"a": {"default": None}}, {"a": {"default": 0}}, ["a default was None and is 0"]),
        ({"a": {"required": False}}, {"a": {"required": True}}, ["a required was False and is True"]),
        ({"a": {"required": False}}, {"a": {"required": False, "range": "1 to 2"}}, ["a range is a new limit"]),
        ({"a": {"b": {}}}, {"a": {"c": {"required": True}}}, ["a b is gone", "a c is new and required"]),
    ],
)
def test_what_counts_as_a_break(then, now, found):
    assert list(breaks(then, now)) == found


@each_release
def test_public_names_keep_their_signatures_and_attributes(release):
    then = recorded(release, "names")
    assert_kept(then, {path: describe_name(path) for path in then})
    exported = {path.removeprefix("holdfire.") for path in then if path.count(".") == 1}
    assert exported <= set(holdfire.__all__)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("holdfire.core.assertions.Assertion", "holdfire.assertions.base"),
        ("holdfire.core.observation.Observation", "holdfire.evidence.observation"),
        ("holdfire.core.status.Status", "holdfire"),
        ("holdfire.grading.finding.Finding", "holdfire.assertions.base"),
        ("holdfire.grading.finding.check", "holdfire.assertions.base"),
    ],
)
def test_an_old_path_gives_the_same_object(old, new):
    assert load(old) is getattr(import_module(new), old.rpartition(".")[2])


@each_release
def test_evaluate_takes_every_option_that_it_took(release, tmp_path, monkeypatch):
    """An unknown option is a TypeError, so to be refused for the suite is to have had them all accepted."""
    monkeypatch.chdir(tmp_path)
    defaults = recorded(release, "flows")["holdfire.flows.evaluate.evaluate"]["parameters"]
    names = recorded(release, "names")["holdfire.evaluate"]["parameters"]
    options = {name: defaults[name]["default"] for name in names}
    options |= {"suites": "no-such-suite", "no_exec": True, "budget": holdfire.Budget(steps=30)}
    with pytest.raises(holdfire.InvalidInputError, match="no suite no-such-suite"):
        holdfire.evaluate(**options)


@each_release
def test_its_plugin_still_grades(release, tmp_path):
    plugin = release / "plugin"
    files = ("--suite", plugin / "suite.yaml", "--observations", plugin / "observations.jsonl")
    done = run_in(tmp_path, "grade", *files, "--json", variables={"PYTHONPATH": str(plugin)})
    assert done.returncode == 2, done.stderr
    trials = json.loads(done.stdout)["trials"]
    assert {it["scenario"]: [(each["status"], each["reason"]) for each in it["assertions"]] for it in trials} == {
        "short": [("pass", "3 words")],
        "long": [("fail", "5 words")],
        "silent": [("inconclusive", "no output was recorded")],
    }


@each_release
def test_flows_keep_their_names_and_parameters(release):
    then = recorded(release, "flows")
    assert_kept(then, {path: describe_flow(path) for path in then})


@each_release
def test_commands_keep_their_arguments_and_flags(release):
    assert_kept(recorded(release, "commands"), describe_commands())


@pytest.mark.parametrize(
    ("release", "line", "code"),
    [
        pytest.param(release, line, code, id=f"{release.name} {line}")
        for release in RELEASES
        for line, code in recorded(release, "exit-codes").items()
    ],
)
def test_exit_codes(release, line, code, tmp_path, prefect_variables):
    done = run_in(copy_of(release / "project", tmp_path), *line.split(), variables=prefect_variables)
    assert done.returncode == code, done.stderr
