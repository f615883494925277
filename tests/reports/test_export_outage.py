import select
import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from holdfire.provenance.places import open_place
from tests.support.exports import executed, finished, key_pair
from tests.support.in_process import holdfire_fixture  # noqa: F401
from tests.support.runs import RUN_ID


class Link(socketserver.ThreadingTCPServer):
    """The network between Holdfire and the server. It fails once it has carried `uploads_left` uploads."""

    daemon_threads = True
    request_queue_size = 32
    uploads_left = float("inf")


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                with self.server.lock:
                    self.server.uploads_left -= data.startswith(b"PUT ")
                    if self.server.uploads_left < 0:
                        return
                other[source].sendall(data)


@pytest.fixture
def link(s3, monkeypatch):
    with Link(("127.0.0.1", 0), Relay) as server:
        server.target, server.lock = s3.port, threading.Lock()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_address[1]}")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        yield server
        server.shutdown()


@pytest.mark.parametrize("stage", [pytest.param("partway", marks=pytest.mark.drill), "at the manifest"])
def test_an_outage_leaves_no_export_that_reads_as_whole_and_a_second_try_ends_it(holdfire, s3, link, tmp_path, stage):
    finished(tmp_path / "home", executed("p p p p p u"))
    (private, public), bucket = key_pair(tmp_path), s3.bucket()
    arguments = ("export", "latest", bucket, "--signing-key", private)
    total = holdfire("export", "latest", "local", "--signing-key", private, "--json")[1]["files"]

    link.uploads_left = 12 if stage == "partway" else total - 1
    code, text = holdfire(*arguments)
    assert (code, "give the same command again" in text) == (1, True), text
    assert holdfire("gate", bucket)[0] == 1

    link.uploads_left = float("inf")
    left = open_place(f"{bucket}/docker-local/{RUN_ID}").names()
    assert left and "export.json" not in left
    for reader in ("verify", "gate", "report"):
        code, text = holdfire(reader, bucket)
        assert (code, f"{bucket}: The export is not complete" in text) == (4, True), text

    code, exported = holdfire(*arguments, "--json")
    assert code == 0
    assert 0 < exported["written"] <= total - len(left)
    assert holdfire("verify", exported["location"], "--public-key", public)[0] == 0
    assert holdfire("gate", exported["report"])[0] == 2

    open_place(exported["location"]).write("report.md", b"GO_CANDIDATE")
    assert "report.md: was changed" in holdfire("verify", bucket)[1]
    assert "different content" in holdfire(*arguments)[1]
    assert open_place(exported["location"]).read("report.md") == b"GO_CANDIDATE"
