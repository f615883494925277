"""Holdfire's own log: its faults, and what it tried and could do without."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LOG_FILE = "holdfire.log"

log = logging.getLogger("holdfire")


def log_to(home: Path) -> None:
    """For a process that is Holdfire's own. The file is made when there is something to say."""
    from logging.handlers import RotatingFileHandler

    home.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(home / LOG_FILE, maxBytes=1 << 20, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    logging.raiseExceptions = False  # A full disk is reported by whatever needs it.


@contextmanager
def best_effort(activity: str) -> Iterator[None]:
    """For what must never cost a run anything. `activity` completes "Could not"."""
    try:
        yield
    except Exception:
        log.info("Could not %s.", activity, exc_info=True)
