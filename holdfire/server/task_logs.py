"""What trials write to Prefect's log. The log of a flow run mixes all of theirs, and does not say whose a line is."""

import logging
import re
from typing import get_args

from prefect import get_run_logger

from holdfire.core.status import Status
from holdfire.core.text import printable
from holdfire.nightly.account import Step
from holdfire.provenance.record import TrialRecord
from holdfire.trials.attempt import STAGES

STAGE_NAMES = (*STAGES, "stamp", "tear down")
_FLOWS = {"evaluate", "rerun", "resume", "nightly"}
_TASKS = {"trial", "prepare", *STAGE_NAMES, *get_args(Step)}
_LOGGED_CHARACTERS = 4000
_LEVELS = {Status.PASS: logging.INFO, Status.FAIL: logging.ERROR, Status.ERROR: logging.ERROR}
_ADDRESS = re.compile(r"(?:(?<=http)|(?<=https))://")


def _name_the_task(record: logging.LogRecord) -> bool:
    """Prefect's own lines too. Of those that give a last state, only the ones that say where something broke stay."""
    task = getattr(record, "task_name", None)
    if task not in _TASKS or getattr(record, "flow_name", None) not in _FLOWS:  # A caller's own may share the process.
        return True
    message = record.getMessage()
    is_break = task != "trial" and record.levelno >= logging.ERROR and not message.endswith("type=CANCELLED)")
    if message.startswith("Task run failed with state") or (message.startswith("Finished in state ") and not is_break):
        return False
    # The UI makes a link of each address, and these lines quote agents.
    record.msg, record.args = f"[{vars(record)['task_run_name']}] {_ADDRESS.sub('[:]//', message)}", ()
    return True


logging.getLogger("prefect.task_runs").addFilter(_name_the_task)


def log_attempt(record: TrialRecord, what_next: str) -> None:
    logger, seen, verdict = get_run_logger(), record.observation, record.verdict
    for channel, text in (("said", seen.output), ("logged", seen.stderr or seen.log)) if seen else ():
        if text:
            logger.info("The agent %s:\n%s", channel, printable(text[-_LOGGED_CHARACTERS:]).rstrip())
    where = f" at {record.failure.stage}" if record.failure else ""
    why = f": {printable(verdict.reason)}" if verdict.reason else ""
    line = f"Attempt {record.attempt}: {verdict.status}{where} [{record.provenance.label}]{why}\n{what_next}"
    logger.log(_LEVELS.get(verdict.status, logging.WARNING), "%s", line.rstrip())


def log_waiting(waiting: str) -> None:
    get_run_logger().info("It is %s.", waiting)
