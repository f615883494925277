import pytest

from holdfire.claims.policy import first_block
from holdfire.evidence.claim_plan import Allowance, Experiment, Tolerance

NUMPY = Allowance(packages=("numpy",))


def rule_for(code, allowance=None, **plan):
    block = first_block(Experiment(code=code, **plan), allowance or Allowance())
    return block.rule if block else None


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("import os", "host-access"),
        ("from os.path import join", "host-access"),
        ("def f():\n    import subprocess as s", "host-access"),
        ("import numpy, os", "host-access"),
        ("import statistics\nstatistics.sys.modules", "host-access"),
        ("from random import _os", "host-access"),
        ("open('/srv/key')", "host-access"),
        ("path = '/etc/passwd'\nopen(path)", "host-access"),
        ("from . import runner", "host-access"),
        ("import urllib.request", "network"),
        ("address = 'http://127.0.0.1/data.csv'", "network"),
        ("open('out.txt', 'w')", "external-write"),
        ("open(mode='r+', file='data.csv')", "external-write"),
        ("run = eval\nrun('1')", "dynamic-code"),
        ("getattr(print, 'x')", "dynamic-code"),
        ("__import__('os')", "dynamic-code"),
        ("().__class__.__bases__", "dynamic-code"),
        ("reader = open", "dynamic-code"),
        ("open('data.csv', 'r' + '+')", "dynamic-code"),
        ("\uff45val('1')", "dynamic-code"),
        ("import numpy", "undeclared-dependency"),
        ("print(", "invalid-code"),
        ("print(1)\0", "invalid-code"),
        ("-" * 15_000 + "1", "invalid-code"),
        ("#" * 20_001, "over-budget"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_the_rule_that_fires_is_named(code, rule):
    assert rule_for(code) == rule


def test_code_too_deep_for_the_parser_is_given_a_cause():
    block = first_block(Experiment(code="-" * 15_000 + "1"), Allowance())
    assert block.detail.removeprefix("the code is not Python:").strip()


@pytest.mark.parametrize(
    "code",
    [
        "import csv, re\nfrom statistics import mean\nNAME = 'data.csv'\nopen(NAME, 'rt', newline='')",
        "from __future__ import annotations\nif __name__ == '__main__':\n    print(1 / 2, '/', 'os')",
        "import re\nclass A:\n    def __init__(self):\n        self._sum = re.compile('a')\nfor __ in (): pass",
    ],
)
def test_ordinary_code_is_allowed(code):
    assert rule_for(code) is None


def test_what_a_plan_declares_is_judged_too():
    assert rule_for("print(1)", network_access=True) == "network"
    assert rule_for("print(1)", external_writes=True) == "external-write"
    assert rule_for("print(1)", timeout_seconds=30.5) == "over-budget"
    assert rule_for("print(1)", timeout_seconds=30) is None
    assert rule_for("import numpy", dependencies=["numpy"]) == "unavailable-dependency"


def test_an_allowed_package_must_still_be_declared_and_lifts_no_other_rule():
    assert rule_for("import numpy.linalg", NUMPY, dependencies=["NumPy>=2"]) is None
    assert rule_for("import numpy", NUMPY) == "undeclared-dependency"
    assert rule_for("import os", Allowance(packages=("os",)), dependencies=["os"]) == "host-access"


def test_either_bound_of_a_tolerance_is_enough_and_inclusive():
    assert Tolerance(absolute=0.1).admits(1.1, 1.0)
    assert not Tolerance(absolute=0.1).admits(1.1000001, 1.0)
    assert Tolerance(absolute=0.1, relative=0.01).admits(-101, -100)
    assert Tolerance(relative=0.5).admits(0, 0)
    assert not Tolerance(relative=0.5).admits(1e-12, 0)
