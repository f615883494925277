"""Decides whether a plan may run. It gives early reasons; the sandbox is the boundary."""

import ast
import re
from collections.abc import Iterator

from holdfire.claims.code_rules import STANDARD_MODULES, code_blocks, imported_by
from holdfire.evidence.claim_plan import Allowance, Block, Experiment, Rule

MOST_CODE_BYTES = 20_000


def first_block(experiment: Experiment, allowance: Allowance) -> Block | None:
    return min(_blocks(experiment, allowance), key=lambda block: [*Rule].index(block.rule), default=None)


def _blocks(experiment: Experiment, allowance: Allowance) -> Iterator[Block]:
    if experiment.network_access:
        yield Block(rule=Rule.NETWORK, detail="the plan asks for the network")
    if experiment.external_writes:
        yield Block(rule=Rule.EXTERNAL_WRITE, detail="the plan asks to write outside its sandbox")
    if experiment.timeout_seconds > allowance.seconds:
        detail = f"the plan asks for {experiment.timeout_seconds:g} s, and the budget is {allowance.seconds:g} s"
        yield Block(rule=Rule.OVER_BUDGET, detail=detail)
    if len(experiment.code.encode()) > MOST_CODE_BYTES:
        yield Block(rule=Rule.OVER_BUDGET, detail=f"the code is longer than {MOST_CODE_BYTES:,} bytes")
        return
    try:
        tree = ast.parse(experiment.code, "plan.py")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        yield Block(rule=Rule.INVALID_CODE, detail=f"the code is not Python: {error or 'it is nested too deeply'}")
        return
    yield from code_blocks(tree)
    yield from _dependency_blocks(tree, experiment, allowance)


def _dependency_blocks(tree: ast.AST, experiment: Experiment, allowance: Allowance) -> Iterator[Block]:
    declared = [*map(_import_name, experiment.dependencies)]
    available = {*STANDARD_MODULES, *map(_import_name, allowance.packages)}
    for module in (module for node in ast.walk(tree) for module in imported_by(node)):
        if module not in STANDARD_MODULES and _import_name(module) not in declared:
            detail = f"the code imports {module}, which the plan does not declare"
            yield Block(rule=Rule.UNDECLARED_DEPENDENCY, detail=detail)
    for name, written in zip(declared, experiment.dependencies, strict=True):
        if name not in available:
            yield Block(rule=Rule.UNAVAILABLE_DEPENDENCY, detail=f"{written} is not among the allowed packages")


def _import_name(requirement: str) -> str:
    """`NumPy>=2` is numpy."""
    return re.split(r"[^\w.-]", requirement.strip())[0].lower().replace("-", "_")
