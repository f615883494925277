"""The Python API: from a plain script, and inside a user's flow."""

import ast
import json
import signal
import sys
from pathlib import Path

import pytest

import holdfire
from holdfire.api.public import RunOptions
from holdfire.core.waiting import Stop
from holdfire.runs.request import RunRequest
from tests.support.process import finish, start
from tests.support.runs import EXAMPLES
from tests.support.trials import write

GREETING = "{id: greeting, prompt: Say hello., assertions: [{type: contains, value: hello}]}"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    write(tmp_path, "greeting.yaml", GREETING)
    return tmp_path


def script(home, source, variables=None):
    return start(write(home, "script.py", source), program=sys.executable, home=home, variables=variables)


def test_importing_holdfire_imports_nothing_else(home):
    source = "import sys, holdfire; print([it for it in sys.modules if it.startswith(('holdfire', 'pydantic'))])"
    assert finish(script(home, source)).stdout == "['holdfire']\n"


def test_type_checkers_see_the_names_that_exist():
    stub = ast.parse(Path(holdfire.__file__).with_suffix(".pyi").read_text())
    declared = {it.names[0].asname: it.module for it in stub.body if isinstance(it, ast.ImportFrom)}
    assert declared == {name: getattr(holdfire, name).__module__ for name in holdfire.__all__}
    assert {"suites", "agents", *RunOptions.__annotations__} == RunRequest.model_fields.keys()


def test_grade_load_and_compare(home):
    good = holdfire.grade(EXAMPLES / "suite.yaml", EXAMPLES / "good.jsonl", out=home / "good")
    bad = holdfire.grade(str(EXAMPLES / "suite.yaml"), str(EXAMPLES / "bad.jsonl"))
    assert (good.gate, bool(good), bad.gate, bool(bad)) == ("GO_CANDIDATE", True, "NO_GO", False)
    assert json.loads((home / "good/report.json").read_text())["run_id"] == good.run_id
    assert holdfire.load_run().trials == bad.trials
    assert [record.id for record in bad.records()] == [trial.id for trial in bad.trials]
    assert (holdfire.compare(good, "latest").verdict, holdfire.compare(home / "good", good).verdict) == ("FAIL", "PASS")
    assert (bool(holdfire.compare(good, bad)), bool(holdfire.compare(good, good))) == (False, True)

    batch = next((bad.directory / "records").iterdir())
    batch.write_text(batch.read_text().replace('"fail"', '"pass"'))
    with pytest.raises(holdfire.InvalidInputError, match="cannot be trusted"):
        holdfire.load_run(bad.run_id)


def test_mistakes_reach_the_caller_as_errors(home):
    with pytest.raises(TypeError, match="Did you mean 'repeats'"):
        holdfire.evaluate(repeat=3)
    with pytest.raises(holdfire.InvalidInputError, match="repeats"):
        holdfire.evaluate(repeats=0)
    suite = Path(write(home, "broken.yaml", GREETING.replace("assertions", "asertions")))
    with pytest.raises(holdfire.InvalidInputError, match="asertions") as refusal:
        holdfire.evaluate(suite)
    assert (refusal.value.file, refusal.value.line) == (suite, 1)


def test_a_script_needs_no_server_and_its_process_is_left_alone(home, engine):
    write(home, "polite.sh", "echo hello")
    source = """
        import asyncio, os, signal
        import prefect.settings
        import holdfire

        def state():
            handlers = [signal.getsignal(it) for it in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]
            return dict(os.environ), handlers, prefect.settings.get_current_settings().api.url

        before = state()
        result = asyncio.run(asyncio.to_thread(holdfire.evaluate, "greeting.yaml", "polite.sh", repeats=2))
        print(result.gate, result.provenance, len(result.trials), state() == before)
    """
    assert finish(script(home, source)).stdout == "GO_CANDIDATE docker-local 2 True\n"


def test_ctrl_c_ends_the_run_before_it_reaches_the_caller(home, engine, prefect_variables):
    write(home, "slow.sh", "sleep 600")
    source = """
        import holdfire
        try:
            holdfire.evaluate("greeting.yaml", "slow.sh")
        except KeyboardInterrupt:
            run = holdfire.load_run()
            print(run.gate, run.report.interrupted, (run.directory / "report.html").exists())
    """
    process = script(home, source, prefect_variables)
    Stop().wait_for(lambda: list(home.glob("runs/*/plan.json")) or process.poll() is not None, 300)
    process.send_signal(signal.SIGINT)
    assert finish(process).stdout == "REVIEW True True\n"


def test_in_a_flow_it_is_a_subflow_that_completes_whatever_the_gate(home, engine, prefect_variables):
    write(home, "rude.sh", "echo no")
    source = """
        from prefect import flow, get_client, runtime
        from prefect.client.schemas.filters import FlowRunFilter
        import holdfire

        @flow
        def release():
            return holdfire.evaluate("greeting.yaml", ["rude.sh"]), runtime.flow_run.id

        result, parent = release()
        with get_client(sync_client=True) as client:
            (child,) = client.read_flow_runs(flow_run_filter=FlowRunFilter(parent_flow_run_id={"any_": [parent]}))
            print(result.gate, client.read_flow(child.flow_id).name, child.state.type.value)
    """
    variables = {**prefect_variables, "PREFECT_HOME": str(home / "client")}
    assert finish(script(home, source, variables)).stdout == "NO_GO evaluate COMPLETED\n"
