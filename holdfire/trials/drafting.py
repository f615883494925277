"""Watches an attempt while it runs, and keeps a draft of its record once the agent has failed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from holdfire.trials.attempt import Attempt

_SECONDS = 0.5


@contextmanager
def drafted(attempt: Attempt) -> Iterator[None]:
    ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=(attempt, ended), name="draft", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(attempt: Attempt, ended: threading.Event) -> None:
    graded = None
    while not ended.wait(_SECONDS):
        with suppress(Exception):  # The evidence is changing under us, or the disk is full. The next look may do.
            if (activity := attempt.activity()) != graded:
                if draft := attempt.draft():
                    attempt.active.attempts.keep_draft(draft)
                    if draft.verdict.unsafe:
                        return
                graded = activity
