"""The tree reads as docs/architecture.md says. import-linter holds the order of the packages."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import holdfire
from holdfire.cli.commands import GROUPS
from holdfire.cli.main import invoke

PACKAGE = Path(holdfire.__file__).parent
LAUNCH_AND_FAN_OUT = {"launch", "parameters", "execution", "dask_runner"}


def modules_in(package):
    return {path.stem for path in (PACKAGE / package).glob("*.py")} - {"__init__"}


def decorators_in(path):
    functions = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.FunctionDef))
    return {ast.unparse(getattr(it, "func", it)) for function in functions for it in function.decorator_list}


@pytest.mark.parametrize(
    ("decorator", "package", "others"), [("flow", "flows", LAUNCH_AND_FAN_OUT), ("task", "tasks", set())]
)
def test_flows_holds_the_flows_and_tasks_the_tasks(decorator, package, others):
    sources = [path for folder in PACKAGE.iterdir() if folder.is_dir() for path in folder.rglob("*.py")]
    holders = {(path.parent.name, path.stem) for path in sources if decorator in decorators_in(path)}
    assert holders == {(package, name) for name in modules_in(package) - others}


def test_help_shows_every_command_in_a_group_with_the_everyday_ones_first(capsys):
    assert invoke(["--help"]) == 0
    listed = capsys.readouterr().out.partition("Everyday:\n")[2]
    rows = [line.split(maxsplit=1) for line in listed.splitlines() if line[:2] == "  " and line[2] != " "][:-1]
    assert [row[0] for row in rows] == [name for group in GROUPS.values() for name in group]
    assert (len(rows), rows[0][0], rows[1][0], {len(row) for row in rows}) == (37, "init", "run", {2})


def test_help_imports_no_slow_library():
    source = (
        "import sys; from holdfire.cli.main import invoke; invoke(['--help']); print(*sys.modules, file=sys.stderr)"
    )
    loaded = set(subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stderr.split())
    assert loaded & {"typer", "pydantic", "prefect", "docker", "yaml", "rich"} == {"typer"}
