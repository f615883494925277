"""Where attempts' records go, and how many attempts a trial gets."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from holdfire.core.errors import TimedOutError
from holdfire.core.settings import Settings
from holdfire.core.status import Status
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import TrialKey
from holdfire.provenance.store import RunStore

MOST_ATTEMPTS = 3


def is_retried(record: TrialRecord) -> bool:
    retried = record.failure is not None and record.failure.consequence.retried
    return retried and record.verdict.status is Status.ERROR and record.attempt < MOST_ATTEMPTS


def is_doubtful(error: Exception | None, attempt: int) -> bool:
    """A scenario is blamed for a time-out only from the second attempt on."""
    return isinstance(error, TimedOutError) and attempt == 1


def seconds_before_retry(record: TrialRecord) -> float:
    """An attempt that meets the same outage pays for its tokens again. Trials that broke together are spread out."""
    return Settings().retry_seconds * 4.0 ** (record.attempt - 1) * random.uniform(1, 1.5)


def is_finished(attempts: Sequence[TrialRecord]) -> bool:
    return not all(map(is_retried, attempts))


class AttemptStore(Protocol):
    """Where the records of attempts go."""

    directory: Path
    """For the files that records refer to."""

    def of(self, key: TrialKey) -> list[TrialRecord]: ...

    def keep(self, record: TrialRecord) -> None: ...

    def keep_draft(self, record: TrialRecord) -> None:
        """It becomes the attempt's record if no other is ever kept, so that a crash gives no agent a free retry."""


class RunAttemptStore:
    """The run's own folder."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self.directory = store.directory

    def of(self, key: TrialKey) -> list[TrialRecord]:
        run = self._store.run
        return [run.record(record_id) for record_id in run.attempts(key)]

    def keep(self, record: TrialRecord) -> None:
        self._store.add(record)

    def keep_draft(self, record: TrialRecord) -> None:
        self._store.add_draft(record)
