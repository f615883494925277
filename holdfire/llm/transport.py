"""Sending one request to a provider, again for as long as it asks for patience."""

import random
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import cast

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, retry_if_result
from yarl import URL

from holdfire.core.outbound import CONNECTION_ERRORS, session_through
from holdfire.core.proxies import through
from holdfire.core.text import one_line
from holdfire.llm.upstream import ModelOutageError, ModelSetupError, Upstream

MOST_WAIT_SECONDS = 120
_MOST_BUSY_TRIES = 20
_MOST_FAILED_TRIES = 3
_FIRST_BACKOFF_SECONDS = 0.25
_LONGEST_BACKOFF_SECONDS = 15
_BUSY = (429, 503, 529)
_SHORTEST_SECRET = 8
_PASSWORD = re.compile(r"//[^/\s]*@")
_GEMINI_DELAY = re.compile(rb'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')
# These arrive with the status of a malformed request or a rate limit, though only the account is at fault.
_ACCOUNT_FAULTS = {
    rb"insufficient_quota|billing_hard_limit|credit balance is too low|specified \w+ (API )?usage limits"
    rb"|exceeded its (\w+ )?spending cap|budget_exceeded": "Raise the account's spend cap, or add credit.",
    rb"API_KEY_INVALID|API key expired": "Check the host's key.",
    rb"User location is not supported|unsupported_country": "Run from a region that the provider serves.",
}


@dataclass(frozen=True)
class _Setback:
    """Returned, not raised: an exception would chain aiohttp's, which can hold a key."""

    problem: str
    asked_delay: float | None = None
    most_tries: int = _MOST_FAILED_TRIES


def open_session(upstream: Upstream) -> aiohttp.ClientSession:
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=15, sock_read=600)
    return session_through(upstream.proxy(), timeout=timeout, cookie_jar=aiohttp.DummyCookieJar())


async def send(
    session: aiohttp.ClientSession,
    upstream: Upstream,
    target: str,
    headers: Mapping[str, str],
    body: bytes,
    waiting: Callable[[float], None] = lambda _: None,
    whole: bool = False,
) -> aiohttp.ClientResponse:
    """The provider's reply, unless that says that it is down or rejects the host's credentials.

    With `whole`, the body has been read too, and one that broke off was asked for again.
    """
    url, who = URL(upstream.base_url + target, encoded=True), f"{upstream.provider} at {upstream.host}"

    async def attempt() -> aiohttp.ClientResponse | _Setback:
        try:
            signed = await upstream.authorize(str(url), headers, body)
            reply = await session.post(url, headers=signed, data=body, allow_redirects=False)
            content = await reply.read() if whole or reply.status >= 300 else b""
        except CONNECTION_ERRORS as error:
            why = _PASSWORD.sub("//", redacted(str(error), upstream.secrets())) or type(error).__name__
            return _Setback(f"could not be reached{through(upstream.proxy())}: {why}")
        if reply.status < 300:
            return reply
        problem = f"answered {reply.status}: {said(content, upstream)}"
        if (remedy := account_remedy(content)) or reply.status < 400 or reply.status in (401, 402, 403, 407):
            raise ModelSetupError(f"{who} {problem}", remedy or "Check the host's key, account and address.")
        if reply.status < 500 and reply.status not in (408, 424, 429):
            return reply
        most_tries = _MOST_BUSY_TRIES if reply.status in _BUSY else _MOST_FAILED_TRIES
        return _Setback(problem, asked_delay(reply.headers, content), most_tries)

    outcome: aiohttp.ClientResponse | _Setback = await AsyncRetrying(
        retry=retry_if_result(lambda it: isinstance(it, _Setback)),
        wait=_pause,
        stop=_is_out_of_patience,
        before_sleep=lambda state: waiting(state.upcoming_sleep),
        retry_error_callback=_setback,
    )(attempt)
    if isinstance(outcome, _Setback):
        raise ModelOutageError(f"{who} {outcome.problem}")
    return outcome


def _setback(state: RetryCallState) -> _Setback:
    assert state.outcome
    return cast(_Setback, state.outcome.result())


def _pause(state: RetryCallState) -> float:
    """As asked, until that has proved too short several times."""
    backoff = min(_FIRST_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1), _LONGEST_BACKOFF_SECONDS)
    if (asked := _setback(state).asked_delay) is not None and state.attempt_number <= _MOST_FAILED_TRIES:
        return asked
    return max(asked or 0, backoff * random.uniform(1, 1.25))


def _is_out_of_patience(state: RetryCallState) -> bool:
    waited = state.idle_for + state.upcoming_sleep
    return state.attempt_number >= _setback(state).most_tries or waited > MOST_WAIT_SECONDS


def account_remedy(content: bytes) -> str | None:
    """If an error says that the account is at fault."""
    return next((remedy for pattern, remedy in _ACCOUNT_FAULTS.items() if re.search(pattern, content)), None)


def asked_delay(headers: Mapping[str, str], content: bytes) -> float | None:
    """How many seconds the provider asks to be left alone."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    match = _GEMINI_DELAY.search(content)
    return float(match[1]) if match else None


def said(content: bytes, upstream: Upstream) -> str:
    return one_line(redacted(content.decode(errors="replace"), upstream.secrets()), 300)


def hideable(secrets: Iterable[str]) -> list[str]:
    """Local servers are given keys such as `none`. Hiding those would mangle ordinary text."""
    return sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in hideable(secrets):
        text = text.replace(secret, "*" * len(secret))
    return text
