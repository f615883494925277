"""A conversation with a model, whichever provider serves it."""

import json
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Json = dict[str, Any]

NOTHING = "(nothing)"
"""Providers refuse a conversation that holds an empty message."""


class ModelError(Exception):
    pass


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Any


class Conversation(ABC):
    def __init__(self, model: str, system: str, tools: list[Json]) -> None:
        self.model, self.system, self.tools = model, system, tools
        self.messages: list[Json] = []
        self.max_tokens = int(os.environ.get("LLM_MAX_TOKENS", 4096))

    def step(self) -> tuple[str, list[Call]]:
        """The model's next message. One that cannot be read counts as empty."""
        reply = post(*self.request())
        try:
            text, calls, message = self.read(reply)
        except (LookupError, TypeError, AttributeError):
            text, calls, message = "", [], {}
        self.messages.append(message if text.strip() or calls else self.message("assistant", NOTHING))
        return text, calls

    def say(self, text: str) -> None:
        self.messages.append(self.message("user", text))

    def message(self, role: str, text: str) -> Json:
        return {"role": role, "content": text}

    @abstractmethod
    def request(self) -> tuple[str, Json]: ...

    @abstractmethod
    def read(self, reply: Any) -> tuple[str, list[Call], Json]:
        """A reply's text and calls, and the message that stands for it in the conversation."""

    @abstractmethod
    def report(self, results: list[tuple[Call, str]]) -> None: ...


def post(url: str, body: Any) -> Any:
    headers = {"Content-Type": "application/json", "anthropic-version": "2023-06-01"}
    try:
        with urlopen(Request(url, json.dumps(body).encode(), headers)) as reply:
            return json.load(reply)
    except HTTPError as error:
        said = " ".join(error.read().decode(errors="replace").split())
        raise ModelError(f"refused with {error.code}: {said[:1000]}") from error
