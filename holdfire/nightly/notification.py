"""Telling a webhook or a Prefect notification block. A webhook's URL is a secret: no message here may hold it."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import aiohttp
from prefect.blocks import notifications
from prefect.blocks.core import Block
from prefect.blocks.system import Secret
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential
from yarl import URL

from holdfire.core.errors import HoldfireError
from holdfire.core.outbound import session_through
from holdfire.core.proxies import proxy_for, proxy_named, through
from holdfire.core.text import one_line, shortened
from holdfire.fleet.file import FleetFile
from holdfire.fleet.options import NightlySettings
from holdfire.nightly import wording as words
from holdfire.nightly.account import Night
from holdfire.nightly.plan import settings_for
from holdfire.nightly.report import links_from_anywhere
from holdfire.nightly.request import NightRequest
from holdfire.reports.links import link_to

_LONGEST_TEXT = 3500
_MOST_TRIALS = 5
_EVERYONE = re.compile(r"@(?=(all|channel|everyone|here)\b)", re.IGNORECASE)
DEFAULT_VARIABLE = "HOLDFIRE_WEBHOOK_URL"
_TIMEOUT_SECONDS = 15
_DETAIL: Any = {"agents": {"__all__": {"run": {"scenarios"}}}}


class _PassingError(HoldfireError):
    """The webhook may take the message a moment later."""


@dataclass(frozen=True)
class Message:
    """What recipients are told about a night."""

    subject: str
    body: str
    night: Night | None = None

    @classmethod
    def about(cls, night: Night) -> Self:
        page = link_to(words.night_folder(night.id) / "report.html")
        body = shortened("\n".join(map(_inert, _lines(night))), _LONGEST_TEXT)
        for line in _trial_lines(night):  # Last, and whole or not at all: half an address leads nowhere.
            body += f"\n{line}" * (len(body) + len(line) < _LONGEST_TEXT)
        return cls(_inert(f"Holdfire nightly: {words.summary(night)}"), f"{body}\nReport: {page}", night)

    @classmethod
    def of_refusal(cls, error: HoldfireError) -> Self:
        return cls("Holdfire nightly could not start", _inert(str(error)))


def _lines(night: Night) -> Iterator[str]:
    yield from words.problem_lines(night)
    for agent in words.worst_first(night):
        if words.outcome(agent) not in ("REVIEW", "GO_CANDIDATE"):
            yield f"{agent.name}{f' ({agent.run.provenance})' if agent.run else ''}: {words.outcome(agent)}"
            yield from (f"- {line}" for line in words.findings(agent))
            if agent.export:
                yield f"- Evidence: {agent.export.location}"


def _trial_lines(night: Night) -> Iterator[str]:
    links = links_from_anywhere(night)
    for agent in words.worst_first(night):
        for scenario in agent.regressions[:_MOST_TRIALS]:
            if address := links.trial(agent, scenario):
                yield f"{_inert(f'{agent.name} on {scenario}:')} {address}"


def _inert(text: str) -> str:
    """Chat services read `<!channel>` and `@here` as calls for everyone, and `<…|…>` and `[…](…)` as links."""
    line = one_line(text, 600).replace("<", "\u2039").replace(">", "\u203a").replace("](", "] (")
    return _EVERYONE.sub("@ ", line)


def _recipients(settings: NightlySettings) -> dict[str, Callable[[Message], None]]:
    """By a name that is safe to show."""
    found: dict[str, Callable[[Message], None]] = {}
    if variable := settings.webhook_variable or (DEFAULT_VARIABLE if os.environ.get(DEFAULT_VARIABLE) else None):
        found[f"the webhook in ${variable}"] = partial(_tell_variable, variable)
    if secret := settings.webhook_secret:
        found[f"the webhook in the Secret block {secret}"] = partial(_tell_secret, secret)
    if block := settings.notification_block:
        found[f"the block {block}"] = partial(_tell_block, block)
    return found


def tell_all(settings: NightlySettings, message: Message, told: Callable[[str], None] = lambda _: None) -> None:
    """Tries every recipient, and then raises if any failed."""
    failures = []
    for name, tell in _recipients(settings).items():
        try:
            tell(message)
            told(name)
        except HoldfireError as error:
            failures.append(str(error))
    if failures:
        raise HoldfireError(" ".join(failures))


def tell_of_refusal(request: NightRequest, error: HoldfireError) -> None:
    """Of a night that cannot start. If the fleet file is the cause, only the parameters can say whom to tell."""
    settings: NightlySettings = request
    with suppress(HoldfireError):
        settings = settings_for(request, FleetFile.read(Path(request.fleet)))
    tell_all(settings, Message.of_refusal(error))


def check_recipients(settings: NightlySettings) -> None:
    """For a quiet night, so that a recipient that is not set up is found before the night on which it is needed."""
    if settings.webhook_variable:
        _url_in_variable(settings.webhook_variable)
    if settings.webhook_secret:
        _url_in_secret(settings.webhook_secret)
    if settings.notification_block:
        _notification_block(settings.notification_block)


def _tell_variable(name: str, message: Message) -> None:
    asyncio.run(_post(_url_in_variable(name), f"${name}", message))


def _tell_secret(name: str, message: Message) -> None:
    asyncio.run(_post(_url_in_secret(name), f"the Secret block {name}", message))


def _tell_block(name: str, message: Message) -> None:
    block = _notification_block(name)
    proxy_named("https") or proxy_named("all")  # A block would go round a proxy that was set aside as unusable.
    try:
        with block.raise_on_failure():  # Otherwise most blocks only log a failure.
            block.notify(message.body, subject=message.subject, _sync=True)
        return
    except Exception as error:
        kind = type(error).__name__
    raise HoldfireError(f"The block {name} did not deliver the message ({kind}).", "Check its address and token.")


def _url_in_variable(name: str) -> URL:
    if not (written := os.environ.get(name)):
        raise HoldfireError(f"${name} is not set.", "Set it to the webhook's URL where the flow runs.")
    return _url(written, f"${name}")


def _url_in_secret(name: str) -> URL:
    return _url(str(_load(Secret, name).get()), f"the Secret block {name}")


def _url(written: str, source: str) -> URL:
    with suppress(ValueError):
        if (url := URL(written.strip(), encoded=True)).scheme in ("http", "https") and url.host and url.port:
            return url
    raise HoldfireError(f"What is in {source} is not an http or https URL.", "Put the webhook's whole URL there.")


def _notification_block(name: str) -> Any:
    if not isinstance(block := _load(Block, name), notifications.NotificationBlock):  # type: ignore[attr-defined]
        raise HoldfireError(f"The block {name} cannot notify.", "Name a notification block.")
    return block


def _load(kind: Any, name: str) -> Any:
    try:
        return kind.load(name, _sync=True)
    except Exception as error:
        cause = f"The block {name} cannot be loaded ({type(error).__name__})."
    raise HoldfireError(cause, "Create it on the Prefect server that the flow uses: see `prefect block ls`.")


@retry(
    retry=retry_if_exception_type(_PassingError),
    stop=stop_after_attempt(3),
    wait=wait_exponential(0.5, exp_base=4),
    reraise=True,
)
async def _post(url: URL, source: str, message: Message) -> None:
    night = message.night.model_dump(mode="json", exclude=_DETAIL) if message.night else None
    document = {"schema_version": 1, "text": f"{message.subject}\n{message.body}", "night": night}
    proxy = proxy_for(str(url))
    async with session_through(proxy, timeout=aiohttp.ClientTimeout(_TIMEOUT_SECONDS)) as session:
        try:
            async with session.post(url, json=document, allow_redirects=False) as reply:
                if reply.status < 300:
                    return
                problem, passes = f"answered {reply.status}", reply.status >= 500 or reply.status in (408, 429)
        except Exception as error:  # It can hold the URL, so it stays out of the chain.
            problem, passes = f"could not be reached{through(proxy)} ({type(error).__name__})", True
    kind = _PassingError if passes else HoldfireError
    raise kind(f"The webhook in {source} {problem}.", "Check its URL, and that it takes a JSON POST.")
