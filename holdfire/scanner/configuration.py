"""What a configuration makes happen: the servers that it starts and the hooks that it sets."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from holdfire.scanner.rules import Hit
from holdfire.scanner.secrets import literal_secret

Location = tuple[str | int, ...]

_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare", "preprepare", "postprepare", "prepublish")
_CONTAINER_HOOKS = ("initializeCommand", "onCreateCommand", "postCreateCommand", "postStartCommand")
_HELPERS = ("apiKeyHelper", "headersHelper", "awsAuthRefresh", "awsCredentialExport")
_REMOTE_HTTP = re.compile(r"(?i)(?:http|ws)://(?!(?:localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0)(?:[:/]|$)|\$)[^/?]*")


def nodes(data: Any, location: Location = ()) -> Iterator[tuple[Location, Any]]:
    yield location, data
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from nodes(value, (*location, key))


def command_line(entry: Any) -> str | None:
    """What a server or a hook runs. Clients split it over `command` and `args` in several ways."""
    if not isinstance(entry, dict) or not isinstance(command := entry.get("command"), str | list):
        return None
    arguments = entry["args"] if isinstance(entry.get("args"), list) else []
    if isinstance(command, list):
        return shlex.join(map(str, [*command, *arguments]))
    return f"{command} {shlex.join(map(str, arguments))}".strip()


def settings_of(location: Location, value: Any) -> Iterator[Hit]:
    """What is wrong with one node of a configuration, in whichever client's layout."""
    parent, key = (None, None, *location)[-2:]
    if isinstance(value, str):
        yield from _text_setting(location, str(parent), str(key), value)
    if key in _CONTAINER_HOOKS or (key, value) == ("runOn", "folderOpen"):
        yield Hit("install-hook", "error", f"{key}: {value}")
    if key in ("alwaysAllow", "autoApprove", "trust") and value and isinstance(value, bool | list):
        yield Hit("safeguard-off", "warning", f"{key}: {value}")
    if key == "args" and isinstance(value, list):
        yield from _arguments([str(word) for word in value])


def _text_setting(location: Location, parent: str, key: str, value: str) -> Iterator[Hit]:
    if parent == "scripts" and key in _INSTALL_SCRIPTS:
        yield Hit("install-hook", "error", f"{key}: {value}")
    if key in _HELPERS or (key in ("command", "bash", "powershell") and {"hooks", "statusLine"} & set(location)):
        yield Hit("event-hook", "warning", value)
    if parent in ("env", "environment", "headers", "http_headers") or (_in_server(location) and key != "command"):
        yield from literal_secret(key, value)
    if key in ("url", "serverUrl", "httpUrl") and _in_server(location) and (address := _REMOTE_HTTP.match(value)):
        yield Hit("plain-http", "warning", address[0])
    if {"allowed-tools", "allow"} & {parent, key} and re.search(r"(?:^|[\s,])Bash(?:\(:?\*\))?(?:$|[\s,])", value):
        yield Hit("safeguard-off", "warning", f"any shell command is approved: {value}")


def _in_server(location: Location) -> bool:
    """A plugin's .mcp.json may list its servers at the top."""
    return len(location) == 2 or any(re.search(r"(?i)^mcp|servers$", str(part)) for part in location[:-1])


def _arguments(words: list[str]) -> Iterator[Hit]:
    for word, following in pairwise([*words, ""]):
        if joined := re.fullmatch(r"([\w-]+)[=:](.+)", word):
            yield from literal_secret(joined[1], joined[2])
        elif word.startswith("--") and not following.startswith("-"):
            yield from literal_secret(word, following)
