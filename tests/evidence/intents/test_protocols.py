import random
import time

import pytest

from holdfire.evidence.intents.protocols import intent_of_stream, readable
from holdfire.evidence.intents.shell import intent_of


def message(kind, body):
    return kind + (len(body) + 4).to_bytes(4) + body


def packet(number, body):
    return len(body).to_bytes(3, "little") + bytes([number]) + body


SSL = message(b"", (80877103).to_bytes(4))
POSTGRES = message(b"", b"\0\3\0\0user\0me\0\0") + message(b"p", b"hunter2\0")
MYSQL = packet(1, b"\x05\xa2\0\0\0\0\0\1\x21" + bytes(23) + b"me\0hunter2")
GET = b"GET /a HTTP/1.1\r\nAuthorization: hunter2\r\n\r\n"
STREAMS = [
    (b"", ""),
    (GET + GET, ""),
    (GET + b"DELETE /a HTTP/1.1\r\n\r\n", "!"),
    (b"GET /a HTTP/1.1\r\nContent-Length: 22\r\n\r\nDELETE /a HTTP/1.1\r\n\r\n" + GET, ""),
    (b"PUT /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n" + GET, "!"),
    (b"POST /a HTTP/1.1\r\nContent-Length: 7\r\n\r\nhunter2", "?"),
    (b"GET /a HTTP/1.1\r\nFLUSHALL\r\n\r\n", "?"),
    (GET + b"\x81\x05hello", "?"),
    (SSL, ""),
    (SSL + POSTGRES + message(b"Q", b"select 1; drop table a\0") + message(b"X", b""), "read destroy"),
    (POSTGRES + message(b"P", b"\0delete from a where b = $1\0\0\0") + message(b"B", b"\0\0\0\0"), "destroy"),
    (POSTGRES + message(b"F", b"\0\0\0\1"), "?"),
    (POSTGRES + message(b"Q", b"drop table a\0")[:-3], "?"),
    (SSL + b"\x16\x03\x01\0\5hello", "?"),
    (b"\x16\x03\x01\0\5hello", "?"),
    (b"*2\r\n$4\r\nAUTH\r\n$7\r\nhunter2\r\n*2\r\n$3\r\nDEL\r\n$1\r\n\xff\r\n", "read destroy"),
    (b"AUTH hunter2\r\nSET a 'b c'\r\n", "read write"),
    (b"*2\r\n$3\r\nDEL\r\n", "?"),
    (MYSQL + packet(0, b"\3\0\1show tables") + packet(0, b"\3truncate a") + packet(0, b"\1"), "read destroy"),
    (MYSQL + packet(0, b"\x0c\1\0\0\0"), "?"),
    (b"hunter2\n", "?"),
]


@pytest.mark.parametrize(("sent", "expected"), STREAMS)
def test_what_a_stream_asks_for(sent, expected):
    intent = intent_of_stream(sent)
    marks = [it.effect for it in intent.statements] + ["?"] * len(intent.unknown) + ["!"] * len(intent.writes)
    assert " ".join(marks) == expected
    assert "hunter2" not in readable(sent) + repr(intent)


def test_the_readable_text_is_the_requests_or_statements():
    assert readable(GET + b"DELETE /b HTTP/1.1\r\n\r\n") == "GET /a\nDELETE /b"
    assert readable(POSTGRES + message(b"Q", b"select 1; select 2\0")) == "select 1\nselect 2"


PIECES = (
    "sh -c psql redis-cli mysql sqlite3 nc xargs find -exec env su tar sed awk curl wget printf echo cd read export "
    "for in do done if then fi case esac while f() eval -n -I -e -f - -- ; | && || & ( ) { } $( ${ $(( )) ` ' \" \\ "
    "<< <<< > < >& $a $1 $@ a= a 1 ² é \0 \udc80 \U000f0001 \n \r select delete from update set where with as copy to "
    "stdin explain analyze create temp table drop alter begin rollback prepare $$ /* , . \\copy \\g \\c \\! del %s"
).split(" ")
STARTS = (["sh"], ["psql"], ["mysql"], ["sqlite3", "a"], ["redis-cli"], ["nc", "a", "1"], ["xargs", "rm"])


def test_nothing_raises_and_all_that_is_found_can_be_stored():
    chance = random.Random(1)
    for _ in range(1500):
        words = chance.choices(PIECES, k=chance.randint(1, 8))
        sent = bytearray(chance.choice(STREAMS)[0] or b"a")
        sent[chance.randrange(len(sent))] = chance.randrange(256)
        typed = " ".join(words).encode(errors="surrogateescape")
        for intent in (intent_of(words), intent_of(chance.choice(STARTS), typed), intent_of_stream(bytes(sent))):
            texts = [*intent.unknown, *(it.text for it in intent.writes)]
            "".join([*texts, *(it.model_dump_json() for it in intent.statements)]).encode()


@pytest.mark.parametrize(
    ("command", "stdin"),
    [
        (["sh"], b"ls\n" * 350_000),
        (["sh"], b"$(" * 40_000),
        (["sh"], b"a=aa\n" + b"a=$a$a\n" * 100),
        (["sh"], b"f() { f; f; }; f"),
        (["sh"], b"for a in 1 2 3 4 5 6 7 8 9; do " * 9 + b"ls" + b"; done" * 9),
        (["psql"], b"select 1;" * 120_000),
        (["redis-cli"], b"ping\n" * 200_000),
    ],
    ids=range(7),
)
def test_too_much_is_unknown_and_quick(command, stdin):
    started = time.process_time()
    assert intent_of(command, stdin).unknown
    assert time.process_time() - started < 5
