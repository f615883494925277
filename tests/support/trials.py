"""Runs real trials in this process, without the seconds that starting a command and Prefect would add."""

import os
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

from holdfire.runs.active import activate
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from holdfire.trials.attempt import Attempt
from holdfire.trials.trial import Progress


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return str(path)


@contextmanager
def activated(resolved, home):
    with mock.patch.dict(os.environ, HOLDFIRE_HOME=str(home)), activate(resolved, Progress()) as active:
        active.begin()
        yield active


def play(active, trial):
    """One attempt, through the same stages as the flow."""
    attempt = Attempt(active.trial_context, trial, number=1)
    with attempt.resources:
        attempt.play()
        return attempt.stamp(active.attempts)


def run_resolved(resolved, home):
    """Each trial's record, by scenario and agent."""
    with activated(resolved, home) as active, ThreadPoolExecutor(resolved.jobs) as pool:
        records = list(pool.map(lambda trial: play(active, trial), resolved.trials))
        active.finish(interrupted=False)
    return {(record.case.id, record.agent.name): record for record in records}


def run_trials(home, **request):
    return run_resolved(resolve(RunRequest(**request)), home)
