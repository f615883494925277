"""How often and how long `hold` asks its probes. They are scripts here, so that the test says what each answers."""

from types import SimpleNamespace

import pytest

from holdfire.cluster.holding import Patience, hold
from holdfire.cluster.kube import Ran
from holdfire.scenarios.probes import Probe


def test_a_false_probe_is_asked_alone_and_the_result_is_of_a_whole_round():
    answers = {"first": iter([True, False, True]), "second": iter([False, False, True, True])}
    asked = []

    def run_script(script):
        asked.append(script)
        return Ran(int(not next(answers[script])), "")

    stop = SimpleNamespace(check=lambda: None, pause=lambda _: None)
    tenant = SimpleNamespace(
        run_script=run_script, stop=stop, nonce_prefix="", least_patience=0, everywhere=lambda _: []
    )
    result = hold([Probe(script=it) for it in answers], tenant, window_seconds=0, quiet_seconds=60)

    # The first turned false while only the second was asked, and the whole round found that.
    assert asked == ["first", "second", "second", "second", "first", "first", "second"]
    assert (result.held, [it.ok for it in result.probes]) == (True, [True, True])


@pytest.mark.parametrize(
    ("waits", "looks"),
    [([], 10), ([0, 0, 200], 11), ([0] * 9 + [30], 11), ([30] * 20, 4)],
    ids=["none", "longer than all patience", "at the last look", "one after another"],
)
def test_patience_does_not_run_out_while_the_cluster_stalls(monkeypatch, waits, looks):
    clock, waits = SimpleNamespace(now=0, monotonic=lambda: clock.now), iter(waits)
    monkeypatch.setattr("holdfire.cluster.holding.time", clock)

    def pods(kind):
        clock.now += next(waits, 0) if kind == "Pod" else 0
        return []

    patience, taken, exhausted = Patience(SimpleNamespace(everywhere=pods), quiet_seconds=10), 0, False
    while not exhausted:
        clock.now += 1
        taken, exhausted = taken + 1, patience.exhausted()
    assert taken == looks
