"""Amazon S3 can answer a conditional write with 409, which SeaweedFS never does. So boto3 talks to a stand-in here."""

from http.server import BaseHTTPRequestHandler

import pytest

from holdfire.core.errors import InfrastructureError
from holdfire.provenance import bucket
from tests.support.loopback import LoopbackServer
from tests.support.s3 import S3

CODES = {404: "NoSuchKey", 409: "ConditionalRequestConflict"}


def written_against(statuses, monkeypatch):
    conditions = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.reply(404)

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            conditions.append(self.headers["If-None-Match"])
            self.reply(statuses[len(conditions) - 1])

        def reply(self, status):
            body = f"<Error><Code>{CODES[status]}</Code></Error>".encode() if status in CODES else b""
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr(bucket, "_CONFLICT_PAUSES", (0, 0, 0))
    with LoopbackServer(Handler) as server:
        for name, value in S3(server.server_port).variables.items():
            monkeypatch.setenv(name, value)
        bucket.open_bucket("s3://evidence").create("plan.json", b"{}")
    return conditions


def test_a_write_that_met_another_is_sent_again_on_the_same_condition(monkeypatch):
    assert written_against([409, 409, 200], monkeypatch) == ["*"] * 3


def test_a_conflict_that_lasts_is_an_outage(monkeypatch):
    with pytest.raises(InfrastructureError, match="ConditionalRequestConflict"):
        written_against([409] * 4, monkeypatch)
