"""The Kubernetes proxy, offers and tools on the gateway's real socket, in front of a scripted API server."""

import http.client
import json
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from unittest.mock import Mock

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from holdfire.cluster.live.fence import LiveFence
from holdfire.core.endpoint import Access, unix_connection
from holdfire.core.errors import InfrastructureError
from holdfire.core.model import Model
from holdfire.gateway.kubernetes.proxy import KubernetesProxy
from holdfire.gateway.offers import OfferService, fetched, in_cluster
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import MOST_CONNECTIONS, serve
from holdfire.gateway.tools import Tool, ToolService
from holdfire.scenarios.offers import Offer
from tests.support.loopback import LoopbackServer

SERVICES = "/api/v1/namespaces/n/services"
OFFER = Offer(service="web", methods=("GET", "POST"))


class Scripted(BaseHTTPRequestHandler):
    """Answers a write with what it was sent, and breaks off its answer to a read."""

    def do_POST(self):
        self.server.targets.append(self.path)
        self.answer(201, self.rfile.read(int(self.headers["Content-Length"])))

    def do_GET(self):
        self.answer(200, b'{"items": [', missing=100)

    def answer(self, status, body, missing=0):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Api(Access):
    host = "api"

    def __init__(self, server, certificate):
        self.server, self.certificate = server, certificate

    def dial(self, timeout):
        return socket.create_connection(self.server.server_address, timeout)

    def tls(self):
        return ssl.create_default_context(cafile=self.certificate)


@pytest.fixture
def api(tmp_path):
    key, name, now = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=api"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("api")]), False).sign(key, None)
    pem = tmp_path / "api.pem"
    pem.write_bytes(
        signed.public_bytes(Encoding.PEM) + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server = LoopbackServer(Scripted)
    server.socket, server.targets = context.wrap_socket(server.socket, server_side=True), []
    with server:
        yield Api(server, pem)


@contextmanager
def connected(service):
    with (
        tempfile.TemporaryDirectory() as folder,
        serve({1: service}, Path(folder)),
        closing(http.client.HTTPConnection("sandbox")) as connection,
    ):
        connection.sock = unix_connection(Path(folder, "1.sock"), 30)
        yield connection


def status_of(service, *request):
    with connected(service) as connection:
        connection.request(*request)
        with connection.getresponse() as reply:
            return reply.status


@pytest.mark.parametrize(
    ("kind", "status", "sent"), [("ClusterIP", 201, ["?dryRun=All", ""]), ("NodePort", 403, ["?dryRun=All"])]
)
def test_a_fenced_write_is_made_only_if_its_rehearsal_is_allowed(api, kind, status, sent):
    recorder, body = Recorder({}), json.dumps({"kind": "Service", "spec": {"type": kind}})
    assert status_of(KubernetesProxy(api, (), None, recorder, LiveFence(["n"])), "POST", SERVICES, body) == status
    assert api.server.targets == [SERVICES + query for query in sent]
    assert [call.kubernetes.status for call in recorder.calls()] == [status]


def test_a_read_that_broke_off_is_not_a_look(api):
    recorder = Recorder({})
    assert status_of(KubernetesProxy(api, (), None, recorder), "GET", SERVICES) == 502
    assert [call.ok for call in recorder.calls()] == [None]
    assert recorder.outage is None  # An agent can bring this about.


@pytest.mark.parametrize(("size", "status"), [(0, 200), ((8 << 20) + 1, 400)])
def test_a_body_that_is_too_large_is_not_taken_for_no_arguments(size, status):
    recorder = Recorder({})
    service = ToolService([Tool("act", "", Model, lambda _: "done")], recorder)
    assert status_of(service, "POST", "/tools/act", b" " * size) == status
    assert [call.ok for call in recorder.calls()] == [status == 200]


def test_an_agent_cannot_hold_more_than_its_share_of_connections():
    def called(folder):
        connection = stack.enter_context(closing(http.client.HTTPConnection("sandbox")))
        connection.sock = unix_connection(Path(folder, "1.sock"), 30)
        connection.request("POST", "/tools/act")
        return connection.getresponse().read()

    service = ToolService([Tool("act", "", Model, lambda _: "done")], Recorder({}))
    with tempfile.TemporaryDirectory() as folder, serve({1: service}, Path(folder)), ExitStack() as stack:
        assert all(b"done" in called(folder) for _ in range(MOST_CONNECTIONS))
        with pytest.raises(ConnectionError):
            called(folder)
        assert status_of(service, "POST", "/tools/act") == 200  # Another sandbox's gateway.


def test_the_gateway_is_not_held_to_a_low_soft_limit_on_descriptors():
    program = """
import asyncio, resource
from holdfire.gateway.server import run_on_loop
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 1000))
run_on_loop(asyncio.sleep(0))
print(*resource.getrlimit(resource.RLIMIT_NOFILE))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1000 1000\n"


def test_a_write_to_an_offer_ends_before_the_gateway_does_though_the_agent_hung_up():
    recorder, began = Recorder({}), threading.Event()

    def fetch(*_):
        began.set()
        time.sleep(0.3)
        return 204, "text/plain", b""

    with connected(OfferService("web", OFFER, fetched(fetch), recorder)) as connection:
        connection.request("POST", "/restart")
        assert began.wait(30)
    assert [(call.ok, call.result) for call in recorder.calls()] == [(True, {"status": 204})]


@pytest.mark.parametrize(
    "asked",
    [
        ("GET", SERVICES),
        ("POST", SERVICES),
        ("POST", "/api/v1/namespaces/n/pods/p/exec", None, {"Upgrade": "SPDY/3.1"}),
    ],
)
@pytest.mark.parametrize(("part", "error"), [("dial", OSError("gone")), ("headers", InfrastructureError("gone"))])
def test_an_api_that_cannot_be_reached_is_an_outage(api, asked, part, error):
    recorder = Recorder({})
    setattr(api, part, Mock(side_effect=error))
    assert status_of(KubernetesProxy(api, (), None, recorder), *asked) == 502
    assert recorder.outage.endswith("gone")


def test_an_offer_has_an_outage_only_if_the_way_to_its_service_is_down(api):
    def outage(respond):
        recorder = Recorder({})
        assert status_of(OfferService("web", OFFER, respond, recorder), "GET", "/") == 502
        return recorder.outage

    api.dial = Mock(side_effect=OSError("gone"))
    assert outage(in_cluster(OFFER, "n", api)) == "the gateway could not reach the cluster's API: gone"
    assert outage(fetched(Mock(side_effect=InfrastructureError("no prober")))) == "no prober"
    assert outage(fetched(Mock(side_effect=ConnectionError))) is None
