"""Finds what in a request would make the provider browse, run code, or call another server or model."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_OPTIONS = frozenset(
    "websearchoptions searchparameters enablesearch enablewebsearch websearch plugins datasources connectors "
    "mcpservers container cachedcontent background models fallbacks apibase baseurl extrabody".split()
)
_NESTED_REQUESTS = ("additionalmodelrequestfields", "generatecontentrequest", "toolconfig")
_CONVERSATION = ("messages", "input", "contents", "system", "systeminstruction", "instructions")
# Tools are allowed by kind, not refused by kind: providers keep adding ones that they run themselves.
_RUN_BY_AGENT = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|computer(_use_preview)?|(bash|text_editor|memory|computer)_\d+"
)
_DECLARATIONS = frozenset({"functiondeclarations", "toolspec", "cachepoint"})
_LINKS = frozenset({"imageurl", "fileurl", "videourl", "audiourl", "documenturl", "fileuri", "s3location", "filedata"})
_TOOL_DATA = frozenset({"input", "args", "arguments", "json", "response"})
_ADDRESS = re.compile(r"\s*(?!data:)[a-z][a-z0-9+.-]{0,30}:", re.IGNORECASE)
_DEEPEST = 40


def reach_of(body: dict[str, Any]) -> str | None:
    return next(_in_request(body, 0), None)


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    """Servers accept both snake case and camel case, and some ignore case."""
    return key.replace("_", "").casefold()


def _in_request(body: Any, depth: int) -> Iterator[str]:
    for key, value in body.items() if isinstance(body, dict) else ():
        name = _plain(key[:100])
        asked_for = value is not None and value is not False and value != []
        if (name in _OPTIONS and asked_for) or (name == "model" and key != "model") or depth > _DEEPEST:
            yield f"the option {key}"
        elif name == "prompt" and isinstance(value, dict):
            yield "a stored prompt, which can bring tools,"
        elif name == "tools":
            yield from _in_tools(value, depth)
        elif name in _NESTED_REQUESTS:
            yield from _in_request(value, depth + 1)
        elif name in _CONVERSATION:
            yield from _in_content(value, depth)


def _in_tools(tools: Any, depth: int) -> Iterator[str]:
    for tool in tools if isinstance(tools, list) else [tools]:
        if not isinstance(tool, dict):
            continue
        fields = {_plain(key[:100]): value for key, value in tool.items() if value is not None}
        kind = fields.get("type")
        if len({_plain(key[:100]) for key in tool}) < len(tool) or depth > _DEEPEST:
            yield "a tool that can be read in two ways"
        elif kind is None:
            described = {"name", "inputschema"} <= fields.keys()
            yield from (f"the provider's tool {key}" for key in fields if key not in _DECLARATIONS and not described)
        elif not (_RUN_BY_AGENT.fullmatch(str(kind)) or (kind == "shell" and _is_local(fields.get("environment")))):
            yield f"the provider's tool {kind}"
        yield from _in_tools(fields.get("tools", []), depth + 1)


def _is_local(environment: Any) -> bool:
    return isinstance(environment, dict) and environment.get("type") == "local"


def _in_content(value: Any, depth: int) -> Iterator[str]:
    if depth > _DEEPEST:
        yield "content nested this deeply"
    elif isinstance(value, list):
        for item in value:
            yield from _in_content(item, depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            name = _plain(key[:100])
            if (name in _LINKS and _is_link(item)) or (name == "type" and item == "url"):
                yield "a link for the provider to fetch"
            elif name == "tools":
                yield from _in_tools(item, depth)
            elif name not in _TOOL_DATA and not isinstance(item, str):
                yield from _in_content(item, depth + 1)


def _is_link(value: Any) -> bool:
    texts = value.values() if isinstance(value, dict) else [value]
    return any(isinstance(text, str) and _ADDRESS.match(text) for text in texts)
