"""What `Kube` does when etcd is late. The replies are scripted, since a real time-out cannot be had on demand."""

import json
from types import SimpleNamespace

import pytest

from holdfire.cluster.kube import Kube
from holdfire.core.errors import InfrastructureError

LATE = 500, json.dumps({"message": "etcdserver: request timed out"}).encode()
BROKEN = 500, json.dumps({"message": "no such file"}).encode()
NOT_ADMITTED = 500, json.dumps({"message": "Internal error occurred: resource quota evaluation timed out"}).encode()
FINE = 200, b"{}"


def sent(monkeypatch, method, replies):
    monkeypatch.setattr("holdfire.cluster.kube._PAUSES", (0, 0, 0))
    monkeypatch.setattr(Kube, "_exchange", lambda *_: replies.pop(0))
    return Kube(SimpleNamespace(host="api", root="")).send(method, "/api/v1/pods")


def test_a_read_is_asked_again(monkeypatch):
    assert sent(monkeypatch, "GET", [LATE, LATE, FINE]) == b"{}"


def test_so_is_a_write_that_timed_out_before_it_could_be_made(monkeypatch):
    assert sent(monkeypatch, "POST", [NOT_ADMITTED, FINE]) == b"{}"


@pytest.mark.parametrize(("method", "replies"), [("POST", [LATE]), ("GET", [BROKEN]), ("GET", [LATE] * 4)])
def test_a_write_another_fault_and_a_lasting_one_are_the_infrastructures(monkeypatch, method, replies):
    with pytest.raises(InfrastructureError, match=r"API failed \(500\)"):
        sent(monkeypatch, method, [*replies, FINE])
