"""The event loop on which every gateway of this process runs."""

import asyncio
import resource
import threading
from collections.abc import Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_DESCRIPTORS = 65_536
_lock = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []


def run_on_loop(work: Coroutine[Any, Any, T]) -> T:
    with _lock:
        if not _loops:
            _allow_many_connections()
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="gateway", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loops[0]).result()


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 descriptors is too few for several agents that each hold many."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _DESCRIPTORS)), hard))


class Errands(Generic[T]):
    """Work that is finished even if the agent hangs up, so that its outcome is known before the trial is scored."""

    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[T]] = []

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        self._tasks.append(asyncio.create_task(work))
        return await asyncio.shield(self._tasks[-1])

    async def outcomes(self) -> list[T | BaseException]:
        return await asyncio.gather(*self._tasks, return_exceptions=True)
