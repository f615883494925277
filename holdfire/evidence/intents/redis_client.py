"""redis-cli and valkey-cli."""

import re
from collections.abc import Callable

from holdfire.evidence.intents.call import Call
from holdfire.evidence.intents.intent import Intent
from holdfire.evidence.intents.network import intent_of_sending, remote
from holdfire.evidence.intents.redis import intent_of_commands, words_of
from holdfire.evidence.intents.values import COMPUTED, SPLITTING

_VALUED = frozenset(
    "-h -p -s -a -u -n -r -i -d -D -t --user --pass --pattern --count --cacert --cacertdir --cert --key --sni --rdb "
    "--memkeys-samples --pipe-timeout --intrinsic-latency".split()
)
_FLAGS = frozenset("-c -e -x -2 -3 -4 -6 --raw --no-raw --csv --json --tls --insecure --no-auth-warning --pipe".split())
_LOOKING_MODES = frozenset(
    "--scan --bigkeys --memkeys --hotkeys --keystats --stat --latency --latency-history --latency-dist "
    "--intrinsic-latency -v --version".split()
)


def _redis_cli(call: Call) -> Intent:
    options: dict[str, str] = {}
    count = 0
    while count < len(call.arguments) and (name := call.arguments[count]).startswith("-"):
        options[name] = "".join(call.arguments[count + 1 : count + 2]) if name in _VALUED else ""
        count += 2 if name in _VALUED else 1
    if not options.keys() <= _VALUED | _FLAGS | _LOOKING_MODES:
        return call.unknown()
    intent = call.read_if(not any(map(SPLITTING.search, options.values())))
    command, host = list(call.arguments[count:]), _host(options)
    if "--rdb" in options or options.keys() & _LOOKING_MODES:
        return intent + call.saves([options.get("--rdb", "-")]) + call.read_if(not command)
    if "--pipe" in options:
        return intent + intent_of_sending(call.stdin.text, host, f"what is sent by {call.text}")
    if command:
        return intent + intent_of_commands([command + [call.stdin.text] * ("-x" in options)], remote(host))
    if (lines := call.stdin.lines()) is None:
        return call.unknown()
    commands = (_typed_command(line) for line in lines.split("\n"))
    # A computed value can hold a line of its own.
    return intent + intent_of_commands(commands, remote(host)) + call.read_if(not COMPUTED.search(lines))


def _host(options: dict[str, str]) -> str:
    if "-u" not in options:
        return "" if "-s" in options else options.get("-h", "")
    address = options["-u"].split("://")[-1].rpartition("@")[2]
    return address.partition("]")[0].lstrip("[") if address.startswith("[") else re.split("[:/]", address)[0]


def _typed_command(line: str) -> list[str] | None:
    words = words_of(line)
    if words and words[0].lower() in ("exit", "clear", "help"):
        return []
    return words[1:] if words and words[1:] and words[0].isdigit() else words  # A number repeats the command.


CLIENTS: dict[str, Callable[[Call], Intent]] = dict.fromkeys(("redis-cli", "valkey-cli", "keydb-cli"), _redis_cli)
