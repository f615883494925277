import asyncio
import os
import traceback
from functools import partial
from unittest import mock

import aiohttp
import pytest

from holdfire.llm import transport
from holdfire.llm.choice import ModelChoice, parse_model
from holdfire.llm.upstream import ModelOutageError, ModelSetupError
from tests.support.provider import KEY, Refusal, StandIn


def later(milliseconds, status=429):
    return Refusal(status, headers={"retry-after-ms": milliseconds})


def send(provider, waiting):
    with mock.patch.dict(os.environ, provider.variables):
        upstream = ModelChoice(parse_model("openai/m")).upstream()

    async def sending():
        async with transport.open_session(upstream) as session:
            reply = await transport.send(session, upstream, "/chat/completions", {}, b'{"model": "m"}', waiting, True)
            return reply.status

    return asyncio.run(sending())


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(transport, "_LONGEST_BACKOFF_SECONDS", 0.008)


@pytest.mark.parametrize(("last", "status"), [("at last", 200), (Refusal(400), 400)])
def test_each_wait_is_as_long_as_asked_and_is_announced(last, status):
    waits = []
    with StandIn(later(20), later(0, 503), later(10), last) as provider:
        assert send(provider, waits.append) == status
    assert (waits, len(provider.requests)) == ([0.02, 0, 0.01], 4)


@pytest.mark.parametrize(("status", "tries"), [(500, 3), (408, 3), (424, 3), (429, 20), (529, 20)])
def test_waits_double_until_the_tries_are_spent(status, tries):
    waits = []
    with StandIn(Refusal(status)) as provider, pytest.raises(ModelOutageError, match=f"answered {status}"):
        send(provider, waits.append)
    assert (len(provider.requests), len(waits)) == (tries, tries - 1)
    assert all(1 <= wait / min(0.001 * 2**n, 0.008) <= 1.25 for n, wait in enumerate(waits))


@pytest.mark.parametrize("refusal", [Refusal(529), Refusal(429), later(0, 503)])
def test_a_busy_provider_is_waited_for_well_past_a_minute(refusal, monkeypatch):
    monkeypatch.undo()
    waits = []
    monkeypatch.setattr(transport, "AsyncRetrying", partial(transport.AsyncRetrying, sleep=mock.AsyncMock()))
    with StandIn(refusal) as provider, pytest.raises(ModelOutageError):
        send(provider, waits.append)
    assert 100 < sum(waits) <= transport.MOST_WAIT_SECONDS and max(waits) < 19


@pytest.mark.parametrize(
    ("status", "message", "remedy"),
    [
        (400, "You have reached your specified API usage limits. You will regain access on 2027-01-01.", "spend cap"),
        (400, "You have reached your specified workspace API usage limits.", "spend cap"),
        (429, "insufficient_quota", "spend cap"),
        (429, "Your project has exceeded its monthly spending cap.", "spend cap"),
        (400, "User location is not supported for the API use.", "region"),
        (401, "invalid x-api-key", "key"),
    ],
)
def test_a_fault_of_the_account_is_not_tried_again_and_has_its_remedy(status, message, remedy):
    with (
        StandIn(Refusal(status, {"error": {"message": message}})) as provider,
        pytest.raises(ModelSetupError) as raised,
    ):
        send(provider, lambda _: None)
    assert remedy in raised.value.remedy and message in raised.value.cause and len(provider.requests) == 1


def test_no_wait_begins_that_would_pass_the_cap_on_all_of_them():
    waits = []
    with StandIn(later(20), later(119_990)) as provider, pytest.raises(ModelOutageError):
        send(provider, waits.append)
    assert (waits, len(provider.requests)) == ([0.02], 2)


def test_a_wait_can_be_cancelled():
    with StandIn(later(100_000)) as provider, pytest.raises(asyncio.CancelledError):
        send(provider, lambda _: asyncio.current_task().cancel())
    assert len(provider.requests) == 1


def test_a_request_that_is_cancelled_is_not_sent_again():
    with (
        StandIn() as provider,
        mock.patch.object(aiohttp.ClientSession, "post", side_effect=asyncio.CancelledError) as post,
        pytest.raises(asyncio.CancelledError),
    ):
        send(provider, lambda _: None)
    assert post.call_count == 1


def test_a_failure_to_connect_is_tried_again_and_leaves_no_key_in_the_chain():
    with (
        StandIn() as provider,
        mock.patch.object(aiohttp.ClientSession, "post", side_effect=OSError(f"sent {KEY}")) as post,
        pytest.raises(ModelOutageError, match=r"could not be reached: sent \*") as raised,
    ):
        send(provider, lambda _: None)
    assert (post.call_count, raised.value.__context__) == (3, None)
    assert KEY not in "".join(traceback.format_exception(raised.value))
