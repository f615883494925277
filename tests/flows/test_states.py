"""What a real Prefect server shows of trials that need no cluster. tests/drills/test_stages.py has the others."""

import os
import shutil
from datetime import timedelta
from unittest import mock

import pytest
from prefect import get_client

from holdfire.core.errors import InfrastructureError, InvalidInputError
from holdfire.flows.evaluate import evaluate
from holdfire.provenance.locating import locate_run
from holdfire.provenance.store import list_runs, load_run
from holdfire.server.tracking import tracked_by
from holdfire.trials.environments.base import Environment
from tests.support.fleets import ANSWER, by_model, write_fleet
from tests.support.flow_runs import ERROR, FAIL, NOT_RUN, Shown, retried
from tests.support.provider import Refusal, StandIn

HOSTILE = "`ls` [click](https://evil.example) WWW.evil.example me@evil.example <b>|"
CAPPED = Refusal(400, {"error": {"message": "You have reached your specified API usage limits."}})


def asking(model, then):
    script = f"""curl -so /dev/null $OPENAI_BASE_URL/chat/completions -d '{{"model": "{model}"}}'; {then}"""
    return {"bash": script, "models": [f"openai/{model}"]}


def run_flow(home, server, agents, provider, **options):
    with tracked_by(server), mock.patch.dict(os.environ, provider.variables, HOLDFIRE_HOME=str(home)):
        return evaluate(fleet=write_fleet(home, agents), return_state=True, **options)


@pytest.fixture(scope="module")
def shown(tmp_path_factory, prefect_server, prefect_variables, engine):
    home, provision = tmp_path_factory.mktemp("states"), Environment.provision
    agents = {
        "right": {"bash": f"echo '{ANSWER}'"},
        "wrong": {"bash": """echo '{"decision": "acted"}'"""},
        "raises": {"bash": f"echo '{HOSTILE}' >&2; exit 3"},
        "vague": {"bash": "echo Who knows."},
        "cut-off": asking("down", "exit 1"),
        "quiet": asking("down", "echo Nothing came."),
        "untidy": {"bash": f"echo '{ANSWER}'", "role": "diagnose"},
    }

    def leave_a_mess(environment, resources):
        provision(environment, resources)
        if environment.abilities.role == "diagnose":
            resources.callback(mock.Mock(side_effect=InfrastructureError("the engine is gone")))

    down = Refusal(503, headers={"retry-after": "600"})  # Longer than the gateway waits.
    with StandIn(by_model(down=[down])) as provider, mock.patch.object(Environment, "provision", leave_a_mess):
        run_flow(home, prefect_server, agents, provider)
    return Shown(prefect_variables, load_run(list_runs(home)[0]))


def test_the_stage_that_failed_is_the_one_marked_and_only_a_pass_is_green(shown):
    assert shown.marks() == {
        "question / right": ("COMPLETED", "PASS"),
        "question / wrong": FAIL,
        "score: question / wrong": FAIL,
        "question / raises": FAIL,
        "run agent: question / raises": FAIL,
        "question / vague": ("CANCELLED", "INCONCLUSIVE"),
        "score: question / vague": ("CANCELLED", "INCONCLUSIVE"),
        **retried("run agent", "question / cut-off"),
        **retried("run agent", "question / quiet"),
        "question / untidy": ("COMPLETED", "PASS"),
        "tear down: question / untidy": ERROR,
    }
    assert {record.failure.stage for record in shown.run.records if record.failure} == {"run agent"}
    assert shown.message("run agent: question / quiet").startswith("infrastructure: ")
    assert shown.message("run agent: question / raises").startswith("agent: the agent exited with code 3")
    assert shown.flow_run["state"]["message"].startswith("2 of 7 passed (2 fail, 2 error, 1 inconclusive). ")
    assert {it["tags"][0] for it in (shown.flow_run, *shown.task_runs().values())} == {"docker-local"}


def test_each_line_of_the_log_names_its_trial_and_the_last_says_how_to_rerun(shown):
    run_id, lines = shown.run.plan.run_id, shown.log(holding="To rerun it")
    of_tasks = [text for is_a_tasks, text in lines if is_a_tasks]
    assert all(text.startswith("[") and "question / " in text.partition("]")[0] for text in of_tasks)
    assert f"[question / right] The agent said:\n{ANSWER}" in of_tasks
    (failed,) = (it for it in of_tasks if it.startswith("[question / raises] Attempt 1: fail at run agent"))
    assert failed.endswith(f"To repeat it: holdfire rerun {run_id} --scenario question")
    assert not any("https://evil" in text for text in of_tasks), "the UI would make a link of it"
    assert any(text.endswith(f"To rerun it: holdfire rerun {run_id}") for _, text in lines)
    assert f"    holdfire rerun {run_id} --failed\n" in shown.artifact("-gate")


def test_each_row_of_the_table_links_to_its_trial(shown):
    report = (shown.run.directory / "report.html").as_uri()
    assert f"| [question]({report}#trial=question.raises.r0) | raises | fail |" in shown.artifact("-trials")
    inert = r"\`ls\` \[click\](https<!---->\://evil.example) WWW<!---->\.evil.example me<!---->\@evil.example \<b\>\|"
    assert inert in shown.artifact("-trials") and inert in shown.artifact("-gate")


def test_a_run_is_found_by_its_flow_runs_id_name_or_address(shown):
    home, flow_run = shown.run.directory.parents[1], shown.flow_run
    address = f"http://127.0.0.1:4200/v2/runs/flow-run/{flow_run['id']}?tab=Logs"
    assert {locate_run(it, home) for it in (flow_run["id"], flow_run["name"], address)} == {shown.run.directory}
    with pytest.raises(InvalidInputError, match="Give the run id that ends the flow run's name"):
        locate_run(flow_run["flow_id"], home)


def test_a_wrong_set_up_is_marked_where_it_was_met_and_where_it_stopped_the_next(
    tmp_path, prefect_server, prefect_variables
):
    with StandIn(CAPPED) as provider:
        run_flow(tmp_path, prefect_server, {"first": asking("m", "exit 1"), "next": asking("m", "")}, provider, jobs=1)
    shown = Shown(prefect_variables, load_run(list_runs(tmp_path)[0]))
    assert [(it.failure.party, it.failure.stage) for it in shown.run.records] == [
        ("setup", "run agent"),
        ("setup", "provision"),
    ]
    assert shown.marks() == {
        "question / first": ERROR,
        "run agent: question / first": ERROR,
        "question / next": ERROR,
        "provision: question / next": ERROR,
        "run agent: question / next": NOT_RUN,
        "score: question / next": NOT_RUN,
    }


def test_a_record_that_cannot_be_stored_is_an_error_at_stamp(tmp_path, prefect_server, prefect_variables):
    def take_the_folder_away(_request):
        shutil.rmtree(list_runs(tmp_path)[0] / "records")
        return "Yes."

    with StandIn(take_the_folder_away) as provider:
        state = run_flow(tmp_path, prefect_server, {"a": asking("m", f"echo '{ANSWER}'")}, provider)
    with pytest.raises(InfrastructureError, match="Fix that, then run: holdfire resume"):
        state.result()
    (list_runs(tmp_path)[0] / "records").mkdir()
    shown = Shown(prefect_variables, load_run(list_runs(tmp_path)[0]))
    assert shown.marks() == {"question / a": ERROR, "stamp: question / a": ERROR}


def test_each_stage_is_shown_under_its_trial_with_its_tags_and_times(shown):
    found = shown.task_runs()
    trial = found["question / right"]
    for stage in (found[f"{name}: question / right"] for name in ("run agent", "score", "stamp")):
        assert [it["id"] for it in stage["task_inputs"]["__parents__"]] == [trial["id"]]
        assert stage["tags"] == trial["tags"] and "agent:right" in stage["tags"]
        assert trial["start_time"] <= stage["start_time"] <= stage["end_time"] <= trial["end_time"]


def test_a_concurrency_limit_on_a_tag_counts_trials_and_not_their_stages(tmp_path, prefect_server, prefect_variables):
    with tracked_by(prefect_server), get_client(sync_client=True) as client:
        client.create_concurrency_limit("agent:limited", 1)
    with StandIn(CAPPED) as provider:
        run_flow(tmp_path, prefect_server, {"limited": {"bash": f"echo '{ANSWER}'"}}, provider, repeats=2, jobs=2)
    first, second = sorted(load_run(list_runs(tmp_path)[0]).records, key=lambda it: it.started_at)
    assert (first.verdict.status, second.verdict.status) == ("pass", "pass")
    assert second.started_at > first.started_at + timedelta(milliseconds=first.stages[-1].start_ms)
