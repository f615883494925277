"""Cuts a reply into its events as they arrive, so that each can be read and passed on at once."""

import re
import zlib
from base64 import b64decode
from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.core.text import json_or_none

_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_PRELUDE = 12
_EXCEPTION = re.compile(rb":(?:exception-type|error-code)\x07..(\w+)", re.DOTALL)

Event = tuple[bytes, list[Any]]
"""What to pass on, and the JSON documents that it completes."""


class Framer:
    """For plain JSON, which Gemini can stream as one array: whole lines are passed on, and read at the end."""

    def __init__(self, secrets: Sequence[bytes]) -> None:
        self._secrets = secrets
        self._pending = b""
        self._seen: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[Event]:
        self._pending += data
        while end := self._end_of_event():
            event, self._pending = self._hidden(self._pending[:end]), self._pending[end:]
            yield event, self._documents(event)

    def finish(self) -> Event:
        rest = self._hidden(self._pending)
        whole = json_or_none(b"".join([*self._seen, rest]))
        return rest, whole if isinstance(whole, list) else [whole]

    def _end_of_event(self) -> int:
        return self._pending.rfind(b"\n") + 1

    def _documents(self, event: bytes) -> list[Any]:
        self._seen.append(event)
        return []

    def _hidden(self, event: bytes) -> bytes:
        for secret in self._secrets:
            event = event.replace(secret, b"*" * len(secret))
        return event


class _ServerSentEvents(Framer):
    def finish(self) -> Event:
        rest = self._hidden(self._pending)
        return rest, self._documents(rest)

    def _end_of_event(self) -> int:
        match = _BLANK_LINE.search(self._pending)
        return match.end() if match else 0

    def _documents(self, event: bytes) -> list[Any]:
        data = [line[5:] for line in event.splitlines() if line.startswith(b"data:")]
        return [json_or_none(b"\n".join(data) or event)]  # Gemini reports an error as bare JSON.


class _AwsEventStream(Framer):
    def finish(self) -> Event:
        return b"", [{"error": "the stream ended inside an event"}] if self._pending else []

    def _end_of_event(self) -> int:
        length = max(int.from_bytes(self._pending[:4]), _PRELUDE)
        return length if len(self._pending) >= length else 0

    def _documents(self, event: bytes) -> list[Any]:
        payload_at = _PRELUDE + int.from_bytes(event[4:8])
        document = json_or_none(event[payload_at:-4])
        if exception := _EXCEPTION.search(event[_PRELUDE:payload_at]):
            return [{"error": {"type": exception[1].decode(), "detail": document}}]
        try:
            return [json_or_none(b64decode(document["bytes"]))]  # InvokeModel wraps the model's own events.
        except (KeyError, TypeError, ValueError):
            return [document]

    def _hidden(self, event: bytes) -> bytes:
        hidden = super()._hidden(event)
        return event if hidden == event else hidden[:-4] + zlib.crc32(hidden[:-4]).to_bytes(4)


def framer_for(content_type: str, secrets: Sequence[str]) -> Framer:
    hidden = [secret.encode() for secret in secrets]
    if "eventstream" in content_type:
        return _AwsEventStream(hidden)
    return _ServerSentEvents(hidden) if "event-stream" in content_type else Framer(hidden)
