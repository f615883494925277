from unittest import mock

import aiohttp
import pytest

from holdfire.core.errors import HoldfireError
from holdfire.fleet.options import NightlySettings
from holdfire.nightly import notification
from holdfire.nightly.notification import Message, tell_all
from tests.support.nights import TOKEN, Webhook

SETTINGS, MESSAGE = NightlySettings(webhook_variable="HOOK"), Message("subject", "body")


@pytest.fixture
def hook(monkeypatch):
    with Webhook() as server:
        monkeypatch.setenv("HOOK", server.url)
        yield server


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(notification._post.retry, "sleep", sleep := mock.AsyncMock())
    return lambda: [call.args[0] for call in sleep.await_args_list]


def test_a_busy_webhook_is_told_again(hook, pauses):
    hook.statuses = [429, 408, 200]
    tell_all(SETTINGS, MESSAGE)
    assert ([it["text"] for it in hook.received], pauses()) == (["subject\nbody"] * 3, [0.5, 2])


@pytest.mark.parametrize(("statuses", "tries"), [([500], 3), ([404], 1), ([503, 403], 2)])
def test_the_last_refusal_is_reported(hook, statuses, tries):
    hook.statuses = list(statuses)
    with pytest.raises(HoldfireError, match=rf"The webhook in \$HOOK answered {statuses[-1]}\."):
        tell_all(SETTINGS, MESSAGE)
    assert len(hook.received) == tries


def test_the_url_is_in_no_exception_of_the_chain(hook):
    with (
        mock.patch.object(aiohttp.ClientSession, "post", side_effect=OSError(hook.url)) as post,
        pytest.raises(HoldfireError, match=r"could not be reached \(OSError\)") as raised,
    ):
        notification._tell_variable("HOOK", MESSAGE)
    assert (post.call_count, raised.value.__cause__, raised.value.__context__) == (3, None, None)
    assert TOKEN not in str(raised.value)
