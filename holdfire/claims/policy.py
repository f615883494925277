"""Decides whether a plan may run. It gives early reasons; the sandbox is the boundary."""

import ast
import re
from collections.abc import Iterator

from holdfire.core.text import one_line
from holdfire.evidence.claim_plan import Allowance, Block, Experiment, Rule

MOST_CODE_BYTES = 20_000
STANDARD_MODULES = tuple(
    "__future__ bisect cmath collections csv dataclasses datetime decimal fractions functools hashlib heapq "
    "itertools json math operator random re statistics typing".split()
)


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
        cause = str(error) or "it is nested too deeply"
        yield Block(rule=Rule.INVALID_CODE, detail=f"the code is not Python: {cause}")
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


def _table(names: dict[Rule, str]) -> dict[str, Rule]:
    return {name: rule for rule, listed in names.items() for name in listed.split()}


_MODULES = _table(
    {
        Rule.NETWORK: "aiohttp asyncio boto3 ftplib http httpx kubernetes requests smtplib socket ssl urllib urllib3 "
        "webbrowser xmlrpc",
        Rule.EXTERNAL_WRITE: "dbm shelve shutil sqlite3 tempfile",
        Rule.HOST_ACCESS: "codecs ctypes fcntl fileinput getpass glob grp io linecache mmap multiprocessing os "
        "pathlib platform posix psutil pty pwd resource signal subprocess sys",
        Rule.DYNAMIC_CODE: "builtins code gc importlib inspect marshal pickle pkgutil runpy types",
    }
)
_BUILT_INS = _table({Rule.DYNAMIC_CODE: "breakpoint compile delattr eval exec getattr globals locals setattr vars"})
# Harmless modules hold dangerous ones as attributes: statistics.sys, random._os.
_ATTRIBUTES = _table(
    {
        Rule.NETWORK: "socket urlopen",
        Rule.EXTERNAL_WRITE: "save savefig savetxt savez to_excel to_parquet to_pickle to_sql tofile write_bytes "
        "write_text",
        Rule.HOST_ACCESS: "codecs ctypes environ open os subprocess sys",
        Rule.DYNAMIC_CODE: "attrgetter bltns builtins cr_frame f_back f_builtins f_globals get_type_hints gi_frame "
        "importlib inspect methodcaller tb_frame",
    }
)
_HARMLESS_DUNDERS = ("__name__", "__init__", "__doc__", "__version__")
_URL = re.compile(r"(?:https?|ftp|s3|gs)://\S+")
_HOST_PATH = re.compile(r"(?:/(?:dev|etc|home|mnt|opt|proc|root|run|sys|tmp|usr|var)(?:/|$)|~/|\.\./)\S*")


def imported_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name.partition(".")[0] for alias in node.names]
    return [(node.module or "").partition(".")[0]] if isinstance(node, ast.ImportFrom) and not node.level else []


def code_blocks(tree: ast.AST) -> Iterator[Block]:
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        found = [(_MODULES.get(module), f"imports {module}") for module in imported_by(node)]
        for rule, deed in (*found, *_deeds(node, node in called)):
            if rule:
                yield Block(rule=rule, detail=f"line {getattr(node, 'lineno', 1)} {one_line(deed, 120)}")


def _deeds(node: ast.AST, is_called: bool) -> Iterator[tuple[Rule | None, str]]:
    match node:
        case ast.ImportFrom(level=level) if level:
            yield Rule.HOST_ACCESS, "imports from a relative path"
        case ast.ImportFrom(names=names) if node.module != "__future__":
            yield from ((_attribute_rule(alias.name), f"imports {alias.name}") for alias in names)
        case ast.Attribute(attr=name):
            yield _attribute_rule(name), f"uses .{name}"
        case ast.Name(id="open") if not is_called:
            yield Rule.DYNAMIC_CODE, "passes `open` around, which hides what is opened"
        case ast.Name(id=name):
            yield (Rule.DYNAMIC_CODE if _is_internal(name) else _BUILT_INS.get(name)), f"uses {name}"
        case ast.Call(func=ast.Name(id="open")):
            yield from _opening(node)
        case ast.Constant(value=str(text)) if _URL.fullmatch(text):
            yield Rule.NETWORK, f"names the address {text}"
        case ast.Constant(value=str(text)) if _HOST_PATH.fullmatch(text):
            yield Rule.HOST_ACCESS, f"names the path {text}"


def _attribute_rule(name: str) -> Rule | None:
    return Rule.DYNAMIC_CODE if _is_internal(name) else _ATTRIBUTES.get(name.lstrip("_"))


def _is_internal(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name.strip("_") != "" and name not in _HARMLESS_DUNDERS


def _opening(call: ast.Call) -> Iterator[tuple[Rule, str]]:
    given = {word.arg: word.value for word in call.keywords}
    given.update(zip(("file", "mode"), call.args, strict=False))
    mode, file = given.get("mode", ast.Constant("r")), given.get("file")
    if None in given or isinstance(file, ast.Starred) or not isinstance(mode, ast.Constant):
        yield Rule.DYNAMIC_CODE, "opens a file in a mode that is not spelled out"
    elif set(str(mode.value)) - set("rbt"):
        yield Rule.EXTERNAL_WRITE, "opens a file for writing"
    if isinstance(file, ast.Constant) and (not isinstance(file.value, str) or file.value.startswith(("/", "~", ".."))):
        yield Rule.HOST_ACCESS, f"opens {file.value!r}, which is not an input file"
