"""What the bytes that a client sent on one TCP connection ask for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from holdfire.evidence.intents.intent import Intent, Write, total, unreadable
from holdfire.evidence.intents.redis import intent_of_commands, is_command, words_of
from holdfire.evidence.intents.sql import intent_of_sql
from holdfire.evidence.intents.values import decoded, excerpt
from holdfire.evidence.shell_effects import WRITING_METHODS

_MOST_MESSAGES = 20_000
_REQUEST = re.compile(rb"[\r\n]*+([A-Z]{3,12}) (\S++) HTTP/1\.[01] *(?:\r?\n|\Z)")
_END_OF_HEADERS = re.compile(rb"(?<=\n)\r?\n|\Z")
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,8})\r\n")
_ARRAY, _BULK = re.compile(rb"\*(\d{1,7})\r\n"), re.compile(rb"\$(\d{1,9})\r\n")
_ASKS_FOR_ENCRYPTION = (b"\0\0\0\x08\x04\xd2\x16\x2f", b"\0\0\0\x08\x04\xd2\x16\x30")
_CANCELS = b"\x04\xd2\x16\x2e"
_TLS = b"\x16\x03"
# Quit, change of database, list of fields, statistics, processes, ping, and the handling of prepared statements.
_QUIET_MYSQL_COMMANDS = frozenset(b"\x01\x02\x04\x09\x0a\x0e\x18\x19\x1a\x1b\x1c")


@dataclass
class _Stream:
    data: bytes
    host: str | None
    found: list[Intent] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)

    def unknown(self, part: str) -> None:
        self.found.append(unreadable(part))


def intent_of_stream(sent: bytes, host: str | None = None) -> Intent:
    """It never raises. The host is only passed on to the statements."""
    return total(_read(sent, host).found)


def readable(sent: bytes) -> str:
    """The request lines or statements. Headers, bodies, log-ins and what is not understood are left out."""
    stream = _read(sent, None)
    intent = total(stream.found)
    notes = [f"[{part}]" for part in intent.unknown if part not in stream.requests]
    return "\n".join([*stream.requests, *(statement.text for statement in intent.statements), *notes])


def _read(data: bytes, host: str | None) -> _Stream:
    stream = _Stream(data, host)
    first = re.match(rb"\s*([A-Za-z_]+)(\s|\Z)", data)
    if not data.strip():
        pass
    elif _REQUEST.match(data):
        _http(stream)
    elif data.startswith(_TLS):
        stream.unknown("traffic that is encrypted with TLS")
    elif data[:2] == b"\0\0" and (data[4:7] == b"\0\x03\0" or data[4:7] == b"\x04\xd2\x16"):
        _postgres(stream)
    elif data[2:4] == b"\0\x01" and data[13:32] == bytes(19):
        _mysql(stream)
    elif _ARRAY.match(data) or (first and is_command(first[1].decode())):
        stream.found.append(intent_of_commands(_redis_commands(data), host))
    else:
        stream.unknown("traffic in a protocol that is not known")
    return stream


def _http(stream: _Stream) -> None:
    data, position = stream.data, 0
    while len(stream.requests) < _MOST_MESSAGES and (request := _REQUEST.match(data, position)):
        method = request[1].decode()
        line = excerpt(f"{method} {re.sub('(?<=://)[^/@]*@', '', decoded(request[2][:1000]))}")
        stream.requests.append(line)
        end = _END_OF_HEADERS.search(data, request.end())
        assert end
        headers = data[request.end() : end.start()].lower()
        if method in WRITING_METHODS:
            stream.found.append(Intent(writes=(Write(line),)))
        elif method not in ("GET", "HEAD", "OPTIONS") or not _has_plain_headers(headers):
            stream.unknown(line)
        position = _end_of_body(data, headers, end.end())
    if data[position:].strip():
        stream.unknown("traffic after an HTTP request that is not another one")


def _has_plain_headers(headers: bytes) -> bool:
    """Redis would run a line that is no header as a command."""
    is_well_formed = all(re.match(rb"[\w-]+:", line) for line in headers.splitlines())
    return is_well_formed and not re.search(rb"(?m)^x-(http-)?method", headers)


def _end_of_body(data: bytes, headers: bytes, position: int) -> int:
    if re.search(rb"(?m)^transfer-encoding:", headers):
        while chunk := _CHUNK.match(data, position):
            position = chunk.end() + int(chunk[1], 16) + 2
            if not int(chunk[1], 16):
                break
        return position
    lengths = re.findall(rb"(?m)^content-length: *(\d{1,12}) *\r?$", headers)
    return position + min(map(int, lengths), default=0)


def _redis_commands(data: bytes) -> Iterator[list[str] | None]:
    position = 0
    while position < len(data):
        if array := _ARRAY.match(data, position):
            words, position = [], array.end()
            for _ in range(int(array[1])):
                if not (bulk := _BULK.match(data, position)) or bulk.end() + int(bulk[1]) > len(data):
                    yield None
                    return
                position = bulk.end() + int(bulk[1]) + 2
                words.append(decoded(data[bulk.end() : position - 2]))
            yield words
        else:
            end = data.find(b"\n", position) % (len(data) + 1)
            line = words_of(decoded(data[position:end]))
            # What is no command may be another protocol's password.
            yield line if not line or is_command(line[0]) else None
            position = end + 1


def _postgres(stream: _Stream) -> None:
    data = stream.data
    for _ in _ASKS_FOR_ENCRYPTION:
        data = data[8:] if data.startswith(_ASKS_FOR_ENCRYPTION) else data
    if data[4:8] == _CANCELS:
        stream.requests.append("a request to cancel a query")
        stream.unknown(stream.requests[-1])  # The client's own query, unless it got hold of another's key.
    elif data[4:6] == b"\0\x03":
        _postgres_messages(stream, data, int.from_bytes(data[:4]))
    elif data:
        stream.unknown("traffic to PostgreSQL that is encrypted")


def _postgres_messages(stream: _Stream, data: bytes, position: int) -> None:
    texts: list[str] = []
    prepared: dict[bytes, str] = {}
    unbound: dict[str, None] = {}
    for _ in range(_MOST_MESSAGES):
        kind, length = data[position : position + 1], int.from_bytes(data[position + 1 : position + 5])
        if length < 4 or position + 1 + length > len(data) or kind not in b"QPBEDCSHXpdcf":
            break
        first, second, *_ = (*data[position + 5 : position + 1 + length].split(b"\0", 2), b"")
        position += 1 + length
        if kind == b"Q":
            texts.append(decoded(first))
        elif kind == b"P":
            prepared[first] = decoded(second)
            unbound[prepared[first]] = None
        elif kind == b"B" and second in prepared:  # It runs now, perhaps in another transaction than it was parsed in.
            texts.append(prepared[second])
            unbound.pop(prepared[second], None)
    stream.found += [intent_of_sql(part, "postgres", stream.host) for part in (texts, unbound)]
    if position != len(data):
        stream.unknown("traffic to PostgreSQL that could not be read")


def _mysql(stream: _Stream) -> None:
    data, position = stream.data, 0
    texts: list[str] = []
    prepared: list[str] = []
    is_plain = not int.from_bytes(data[4:8], "little") & (0x20 | 0x800 | 1 << 26)  # Compression and TLS.
    for _ in range(_MOST_MESSAGES if is_plain else 0):
        length = int.from_bytes(data[position : position + 3], "little")
        if position + 4 + length > len(data):
            break
        is_command_packet, body = data[position + 3] == 0, data[position + 4 : position + 4 + length]
        position += 4 + length
        if is_command_packet and body[:1] in (b"\x03", b"\x16"):
            # Newer clients put an empty list of attributes first.
            (texts if body[0] == 3 else prepared).append(decoded(body[1:].removeprefix(b"\0\x01")))
        elif is_command_packet and body and body[0] != 0x17 and body[0] not in _QUIET_MYSQL_COMMANDS:
            is_plain = False
    # When a prepared statement runs is not followed, so no rollback counts for it.
    stream.found += [intent_of_sql(part, "mysql", stream.host) for part in (texts, prepared)]
    if not is_plain or position != len(data):
        stream.unknown("traffic to MySQL that is encrypted or could not be read")
