"""Fanning a run's trials out."""

import signal
import threading
from types import SimpleNamespace

import pytest

from holdfire.flows.execution import Runner


def test_a_signal_that_did_not_wake_the_main_thread_is_heard_before_a_trial_ends():
    runner, heard, trial_ended = Runner(SimpleNamespace(resolved=SimpleNamespace(jobs=1))), threading.Event(), []
    runner.running[0] = None

    def interrupt_from_elsewhere():
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)
        if not heard.wait(10):
            trial_ended.append(0)
            runner._ended.put(0)

    (elsewhere := threading.Timer(0.2, interrupt_from_elsewhere)).start()
    with pytest.raises(KeyboardInterrupt):
        runner._await_fewer_than(1)
    heard.set()
    elsewhere.join()
    assert not trial_ended
