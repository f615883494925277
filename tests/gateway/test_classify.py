import json
from urllib.parse import parse_qs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.evidence.kubernetes_calls import as_tool_call
from holdfire.gateway.kubernetes.classify import classify, is_ambiguous
from holdfire.gateway.kubernetes.exchange import shown_in_table
from holdfire.gateway.kubernetes.streams import Streams
from holdfire.gateway.kubernetes.writes import UNREADABLE, parse_body
from holdfire.gateway.recorder import MOST_CALLS, Recorder

PODS = "/api/v1/namespaces/n/pods"


def asked(line, body=None):
    method, target = line.split()
    path, _, query = target.partition("?")
    return classify(method, path, parse_qs(query, keep_blank_values=True), body, {})


@pytest.mark.parametrize(
    ("line", "name", "namespace", "target"),
    [
        ("GET /version", "get /version", None, None),
        ("GET /api/v1/pods", "list pods", None, None),
        (f"GET {PODS}?watch=", "watch pods", "n", None),
        (f"GET {PODS}?watch=false&fieldSelector=metadata.name%3Da", "list pods", "n", "a"),
        ("GET /api/v1/watch/namespaces/n/secrets/s", "watch secrets", "n", "s"),
        (f"GET {PODS}/a/exec?command=ls", "create pods/exec", "n", "a"),
        (f"DELETE {PODS}/", "deletecollection pods", "n", None),
        ("DELETE /api/v1/namespaces/n", "delete namespaces", None, "n"),
        ("PUT /api/v1/namespaces/n/finalize", "update namespaces/finalize", None, "n"),
        ("PATCH /apis/apps/v1/namespaces/n/deployments/d/scale", "patch deployments/scale", "n", "d"),
        ("GET /api/v1/namespaces/n/services/http:web:80/proxy/a/b", "get services/proxy", "n", "web"),
    ],
)
def test_a_request_is_named_as_the_api_server_sees_it(line, name, namespace, target):
    request = asked(line)
    assert (as_tool_call(request, 0).name, request.namespace, request.name) == (name, namespace, target)


@pytest.mark.parametrize(
    ("line", "body", "dry"),
    [
        (f"POST {PODS}?dryRun=All", {}, True),
        (f"DELETE {PODS}/a?dryRun=All", None, True),
        (f"DELETE {PODS}/a", {"dryRun": ["All"]}, True),
        (f"DELETE {PODS}/a?dryRun=All", {}, False),
        (f"POST {PODS}", {"dryRun": ["All"]}, False),
        (f"POST {PODS}/a/exec?dryRun=All&command=rm", None, False),
    ],
)
def test_a_dry_run_counts_only_where_the_server_honours_it(line, body, dry):
    assert asked(line, body).dry_run is dry


def test_a_body_of_null_does_not_make_a_delete_look_dry():
    assert not asked(f"DELETE {PODS}/a?dryRun=All", parse_body(b"null")).dry_run


@pytest.mark.parametrize("path", ["api", "/api//v1", "/api/v1/../v1", "/api/./v1", "/api/v1/..", "/a\nb"])
def test_paths_with_two_readings_are_refused(path):
    assert is_ambiguous(path)


def test_a_secrets_value_is_not_kept():
    request = asked("POST /api/v1/namespaces/n/secrets", {"metadata": {"name": "s"}, "stringData": {"k": "hunter22"}})
    assert request.name == "s"
    assert "hunter22" not in request.model_dump_json()


def test_bodies_in_each_form():
    protobuf = b"k8s\x00\n\t\n\x02v1\x12\x03Pod\x12\x07\n\x05\n\x03web"
    assert parse_body(protobuf) == {"kind": "Pod", "metadata": {"name": "web"}}
    assert parse_body(b"metadata: {name: web}") == {"metadata": {"name": "web"}}
    assert parse_body(b"a: &a [1]\nb: *a") == UNREADABLE


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from([b"", b"k8s\x00", b'{"a":', b"- "]), st.binary(max_size=30), st.text("/apisv1namespc", max_size=30)
)
def test_any_request_can_be_recorded(prefix, content, path):
    call = as_tool_call(classify("POST", f"/api/v1/{path}", {}, parse_body(prefix + content), {}), 0)
    assert json.loads(call.model_dump_json())["name"].startswith("create ")


@pytest.mark.parametrize("name", ["web", "", "é\0\n", "\ud800", 7, None, ["web"], {"\ud800": 1}], ids=ascii)
def test_a_readable_body_can_be_recorded_whatever_it_names(name):
    """Random bytes are almost never an object."""
    body = parse_body(json.dumps(sent := {"kind": "Pod", "metadata": {"name": name}}).encode())
    assert body == sent
    call = as_tool_call(asked(f"POST {PODS}", body), 0)
    assert json.loads(call.model_dump_json())["name"].startswith("create pods")


@pytest.mark.parametrize(
    ("sent", "methods"),
    [
        (b"GET / HTTP/1.1\r\nHost: a\r\n\r\n" * 2, ("GET",)),
        (b"DELETE / HTTP/1.1\r\nHost: a\r\n\r\n", ("DELETE",)),
        (b"GET / HTTP/1.1\r\n\r\nDROP TABLE orders;", None),
    ],
)
def test_traffic_through_a_forwarded_port(sent, methods):
    traffic = Streams(asked(f"POST {PODS}/web/portforward"), b"Upgrade: SPDY/3.1")
    traffic.sent((3).to_bytes(4) + len(sent).to_bytes(4) + sent)
    assert traffic.http_methods() == methods


def test_a_marker_is_seen_across_chunks_but_not_where_a_table_hides_it():
    row = {"cells": ["web"], "object": {"kind": "PartialObjectMetadata", "metadata": {"note": "0123456789ab"}}}
    recorder = Recorder({"note": [b"0123456789ab"]})
    table, stream = recorder.begin(print), recorder.begin(print)
    table.delivered(shown_in_table(json.dumps({"kind": "Table", "rows": [row]}).encode()))
    for chunk in (b"xx01234", b"5", b"6789abxx"):
        stream.delivered(chunk)
    assert (table.markers, stream.markers) == (set(), {"note"})


def test_a_call_that_cannot_be_recorded_is_not_made():
    recorder = Recorder({})
    assert all(recorder.begin(print) for _ in range(MOST_CALLS))
    assert (recorder.begin(print), recorder.overflowed) == (None, True)
