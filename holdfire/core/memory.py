"""The garbage collector's settings, for a process that is Holdfire's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 50_000


def collect_garbage_seldom() -> None:
    """Importing Prefect makes a million objects that never die, and by default they are scanned again and again."""
    # A finished trial is a cycle of many megabytes. It has aged by then, so the old generations keep pace.
    gc.set_threshold(_ALLOCATIONS, 1, 1)


@contextmanager
def bulk_work() -> Iterator[None]:
    """Records form no cycles, and with many of them the collector's scans would take longer than the work."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
