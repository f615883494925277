"""Runs real trials in this process, without the seconds that starting a command and Prefect would add."""

import os
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

from holdfire.runs.active import open_evaluation
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import Work
from holdfire.trials.attempt import Attempt
from holdfire.trials.progress import Progress


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return str(path)


@contextmanager
def evaluation_of(work, home):
    with mock.patch.dict(os.environ, HOLDFIRE_HOME=str(home)), open_evaluation(work, Progress()) as evaluation:
        evaluation.begin()
        yield evaluation


def play(evaluation, trial):
    """One attempt, through the same stages as the flow."""
    attempt = Attempt(evaluation, trial, number=1)
    with attempt.resources:
        attempt.play()
        return attempt.stamp()


def run_work(work, home):
    """Each trial's record, by scenario and agent."""
    with evaluation_of(work, home) as evaluation, ThreadPoolExecutor(work.jobs) as pool:
        records = list(pool.map(lambda trial: play(evaluation, trial), work.trials))
        evaluation.finish(interrupted=False)
    return {(record.case.id, record.agent.name): record for record in records}


def run_trials(home, **request):
    return run_work(Work.of(RunRequest(**request)), home)
