"""Waiting that a stop request can end."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from holdfire.core.errors import StoppedError

T = TypeVar("T")


class Stop:
    """Nothing can interrupt a task's thread, so every wait in one watches this."""

    def __init__(self) -> None:
        self._event = threading.Event()

    def request(self) -> None:
        self._event.set()

    @property
    def requested(self) -> bool:
        return self._event.is_set()

    def check(self) -> None:
        self.pause(0)

    def pause(self, seconds: float) -> None:
        if self._event.wait(seconds):
            raise StoppedError

    def wait_for(self, condition: Callable[[], T], timeout: float, interval: float = 0.1) -> T | None:
        """The first true value of `condition`, or None after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while True:
            self.check()
            if value := condition():
                return value
            if time.monotonic() >= deadline:
                return None
            self.pause(interval)
