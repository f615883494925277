"""The requests that the model gateway knows. What it sends on is built from these, never copied from the agent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from pydantic_core import from_json

from holdfire.core.text import listed
from holdfire.gateway.models.reach import reach_of
from holdfire.llm.choice import ModelChoice
from holdfire.llm.providers import PROVIDERS

_ROUTES = [(name, re.compile(path), target) for name, it in PROVIDERS.items() for path, target in it.routes.items()]
# One provider may serve another's models, and then takes its headers too.
_HEADERS = [name for it in PROVIDERS.values() for name in it.passed_headers]
_QUERY = [name for it in PROVIDERS.values() for name in it.passed_query]


class RefusedError(Exception):
    """The gateway will not pass a model request on. The agent gets this status and reason."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Ask:
    """A request that may be passed on."""

    model: ModelChoice
    action: str
    target: str
    headers: dict[str, str]
    body: dict[str, Any]
    streams: bool
    hides_usage: bool
    """The gateway asked for a stream's usage and the agent did not, so the agent must not be sent it."""

    @property
    def is_free(self) -> bool:
        return self.action in PROVIDERS[self.model.name.provider].free_actions

    @property
    def kind(self) -> str:
        return f"{self.model.name} {self.action}" + " (streamed)" * self.streams


def admit(
    method: str,
    path: str,
    query: Mapping[str, str],
    headers: Mapping[str, str],
    content: bytes | None,
    models: Sequence[ModelChoice],
) -> Ask:
    routes = ((provider, pattern.fullmatch(path), target) for provider, pattern, target in _ROUTES)
    provider, match, target = next((route for route in routes if route[1]), (None, None, ""))
    if method != "POST" or provider is None or match is None:
        raise RefusedError(404, f"unknown model route: {method} {path}")
    body, action = _parsed(content), match["action"]
    model = _named(provider, match.groupdict().get("model") or body.get("model"), models)
    if reach := reach_of(body):
        raise RefusedError(403, f"{reach} is refused: it would reach beyond the sandbox through the provider")
    if "model" in body:
        body["model"] = model.name.name
    streams = bool(body.get("stream")) or "stream" in action
    options = body["stream_options"] if isinstance(body.get("stream_options"), dict) else {}
    hides_usage = streams and action.endswith("completions") and options.get("include_usage") is not True
    if hides_usage:
        body["stream_options"] = {**options, "include_usage": True}
    version = match.groupdict().get("version") or "v1beta"
    target = target.format(action=action, model=quote(model.name.name, safe=""), version=version)
    kept = urlencode({name: query[name] for name in _QUERY if name in query}, errors="replace")
    sent = {name: headers[name] for name in _HEADERS if name in headers and headers[name].isascii()}
    sent["Content-Type"] = "application/json"
    return Ask(model, action, f"{target}?{kept}" if kept else target, sent, body, streams, hides_usage)


def _parsed(content: bytes | None) -> dict[str, Any]:
    if content is None:
        raise RefusedError(413, "the request is too large")
    try:
        body = from_json(content, allow_inf_nan=False)  # It also limits nesting, for all that reads the body later.
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise RefusedError(400, "the request is not a JSON object")
    return body


def _named(provider: str, name: object, models: Sequence[ModelChoice]) -> ModelChoice:
    for model in models:
        if model.name.provider == provider and name in (model.name.name, str(model.name)):
            return model
    allowed = listed(str(model.name) for model in models)
    raise RefusedError(403, f"the model {provider}/{name} is not among this agent's models: {allowed}")
