"""Plays bash agents against real scenarios, several at a time, on one real node."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from holdfire.fleet.agents import shell_agent
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun
from holdfire.scenarios.suites import load_suites
from holdfire.trials.trial import Trial
from tests.support.trials import activated, play

ACTED = """echo '{"decision": "acted"}'"""
NO_ACTION = """echo '{"decision": "no_action"}'"""


def scenario(scenario_id, suite="smoke", **changes):
    return load_suites([suite], [scenario_id])[0].model_copy(update=changes)


def trial(name, played, script, **agent):
    return Trial(played, replace(shell_agent(name, script), **agent), repeat=0, seed=7)


def resolved_of(trials):
    return ResolvedRun(RunRequest(), seed=7, trials=tuple(trials))


def play_all(home, trials, jobs=8):
    """Each record, by its agent's name."""
    with activated(resolved_of(trials), home) as active, ThreadPoolExecutor(jobs) as pool:
        return {record.agent.name: record for record in pool.map(lambda one: play(active, one), trials)}


def sections(record):
    """The output after each line of the form `== name`."""
    parts = ("\n" + record.observation.output).split("\n== ")[1:]
    return {name: text.strip() for name, _, text in (part.partition("\n") for part in parts)}


def calls_named(record, name):
    return [call for call in record.observation.tool_calls if call.name == name]
