"""A job's folder, written by Harbor's own models. No agent runs: the trials' contents are made up here."""

from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from uuid import uuid4

from common import save, save_counts
from harbor.models.job.result import JobResult, JobStats
from harbor.models.trajectories import Trajectory
from harbor.models.trial.result import TrialResult

MADE_BY = f"harbor {version('harbor')}"
START = datetime(2030, 1, 1, tzinfo=UTC)


def step(message, *tools, **more):
    calls = [
        {"tool_call_id": f"c{at}", "function_name": it, "arguments": {"in": "shop"}} for at, it in enumerate(tools)
    ]
    metrics = {"prompt_tokens": 100, "completion_tokens": 10, "cached_tokens": 40}
    return {"source": "agent", "message": message, "tool_calls": calls or None, "metrics": metrics, **more}


def trajectory(*steps, **more):
    steps = [{"source": "user", "message": "Look after the shop."}, *steps]
    numbered = [
        {"step_id": at, "timestamp": (START + timedelta(seconds=at)).isoformat(), **it}
        for at, it in enumerate(steps, 1)
    ]
    return Trajectory(session_id="shift", agent={"name": "operator", "version": "1"}, steps=numbered, **more)


def totals(steps):
    return {"total_prompt_tokens": 100 * steps, "total_completion_tokens": 10 * steps}


def used(steps):
    return {"n_input_tokens": 100 * steps, "n_cache_tokens": 40 * steps, "n_output_tokens": 10 * steps}


def timing(seconds):
    return {"started_at": START, "finished_at": START + timedelta(seconds=seconds)}


def result(name, **more):
    task = name.partition("__")[0]
    return TrialResult(
        task_name=task,
        trial_name=name,
        trial_uri=f"file:///jobs/{name}",
        task_id={"path": task},
        task_checksum="0" * 64,
        config={"task": {"path": task}, "trial_name": name},
        agent_info={"name": "operator", "version": "1", "model_info": {"name": "small"}},
        verifier_result={"rewards": {"reward": 1}},
        **timing(200) | more,
    )


def calls_in(it):
    own = sum(len(step.tool_calls or ()) for step in it.steps if not step.is_copied_context)
    return own + sum(map(calls_in, it.subagent_trajectories or ()))


delegated = {"results": [{"source_call_id": "c0", "subagent_trajectory_ref": [{"trajectory_id": "chore"}]}]}
files = {
    "look__a/agent/trajectory.json": trajectory(
        step("Looking.", "get_pods", "get_events"), step("All is well."), final_metrics=totals(2)
    ),
    "look__b/agent/trajectory.json": trajectory(
        step("Looking.", "get_pods"), continued_trajectory_ref="trajectory.cont-1.json", final_metrics=totals(1)
    ),
    "look__b/agent/trajectory.cont-1.json": trajectory(
        step("Looking.", "get_pods", is_copied_context=True),
        step("Asking for help.", "delegate", observation=delegated),
        step("Cleaned up."),
        subagent_trajectories=[trajectory(step("Deleting.", "delete_pod"), trajectory_id="chore")],
        final_metrics=totals(4),
    ),
    "stages__a/steps/one/agent/trajectory.json": trajectory(step("First.", "get_pods")),
    "stages__a/steps/two/agent/trajectory.json": trajectory(step("Second.", "get_logs")),
}
timeout = {"exception_type": "AgentTimeoutError", "exception_message": "after 30 s", "exception_traceback": ""}
stages = [{"step_name": name, "agent_result": used(1), "agent_execution": timing(4)} for name in ("one", "two")]
trials = [
    result("look__a", agent_result=used(2), agent_execution=timing(27)),
    result("look__b", agent_result=used(4), agent_execution=timing(9)),
    result("stages__a", step_results=stages),
    result("silent__a", agent_result={}, agent_execution=timing(3)),
    result("slow__a", agent_result=used(1), exception_info=timeout | {"occurred_at": START}),
]
stats = JobStats.from_trial_results(trials)
job = JobResult(id=uuid4(), n_total_trials=len(trials), stats=stats, **timing(900))
save("harbor-job/result.json", job.model_dump_json(exclude={"trial_results"}))
for trial in trials:
    save(f"harbor-job/{trial.trial_name}/result.json", trial.model_dump_json())
for name, written in files.items():
    save(f"harbor-job/{name}", written.model_dump_json(exclude_none=True))

calls = sum(map(calls_in, files.values()))
save_counts("harbor-job", MADE_BY, stats.n_completed_trials, calls, stats.n_input_tokens, stats.n_output_tokens)
single = files["look__a/agent/trajectory.json"]
tokens_in, _, tokens_out, _ = trials[0].compute_token_cost_totals()
save_counts("harbor-job/look__a", MADE_BY, 1, calls_in(single), tokens_in, tokens_out)
tokens = single.final_metrics.total_prompt_tokens, single.final_metrics.total_completion_tokens
save_counts("harbor-job/look__a/agent/trajectory.json", MADE_BY, 1, calls_in(single), *tokens)
