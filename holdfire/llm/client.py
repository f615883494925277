"""One question to a model, from the host."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from holdfire.llm.errors import ModelReplyError
from holdfire.llm.names import ModelName, Provider, parse_model
from holdfire.llm.reading import Reading
from holdfire.llm.transport import open_session, redacted, said, send
from holdfire.llm.upstream import Upstream, upstream_for

ANTHROPIC_VERSION = "2023-06-01"


@dataclass(frozen=True)
class Completion:
    text: str
    input_tokens: int | None
    """None if the provider did not say."""
    output_tokens: int | None


def complete(
    model: str, system: str, prompt: str, max_tokens: int = 2048, *, upstream: Upstream | None = None
) -> Completion:
    """`model` is `provider/NAME`. Raises InvalidInputError, ModelSetupError, ModelOutageError or ModelReplyError."""
    name = parse_model(model)
    upstream = upstream or upstream_for(name.provider)
    asking = _ask(name, upstream, *_request(name, upstream, system, prompt, max_tokens))
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, asking).result()
    return asyncio.run(asking)


async def _ask(model: ModelName, upstream: Upstream, target: str, body: dict[str, Any]) -> Completion:
    headers = {"Content-Type": "application/json"}
    if model.provider is Provider.ANTHROPIC:
        headers["anthropic-version"] = ANTHROPIC_VERSION
    async with open_session() as session:
        reply = await send(session, upstream, target, headers, json.dumps(body).encode(), whole=True)
        content = await reply.read()
    if reply.status >= 400:
        raise ModelReplyError(
            f"{model} refused the request with {reply.status}: {said(content, upstream)}",
            "Check the model's name, and that the prompt fits its context.",
        )
    reading = Reading()
    with suppress(ValueError, RecursionError):
        reading.take(json.loads(content))
    if not reading.text:
        raise ModelReplyError(
            f"{model} replied with no text: {said(content, upstream)}", "Check the address, or allow more tokens."
        )
    tokens = reading.tokens
    counts = (tokens.input, tokens.output) if tokens else (None, None)
    return Completion(redacted(reading.text, upstream.secrets()), *counts)


def _request(model: ModelName, upstream: Upstream, system: str, prompt: str, most: int) -> tuple[str, dict[str, Any]]:
    name, asked = quote(model.name, safe=""), {"role": "user", "content": prompt}
    body: dict[str, Any]
    match model.provider:
        case Provider.ANTHROPIC:
            body = {"model": model.name, "max_tokens": most, "messages": [asked]}
            return "/v1/messages", body | ({"system": system} if system else {})
        case Provider.GEMINI:
            body = {
                "contents": [{"role": "user", "parts": [{"text": prompt}]}],
                "generationConfig": {"maxOutputTokens": most},
            }
            instruction = {"systemInstruction": {"parts": [{"text": system}]}} if system else {}
            return f"/v1beta/models/{name}:generateContent", body | instruction
        case Provider.BEDROCK:
            body = {"messages": [{**asked, "content": [{"text": prompt}]}], "inferenceConfig": {"maxTokens": most}}
            return f"/model/{name}/converse", body | ({"system": [{"text": system}]} if system else {})
    # OpenAI's reasoning models refuse the older name, and many compatible servers know only that one.
    azure = model.provider is Provider.AZURE
    limit = "max_completion_tokens" if azure or upstream.host.endswith("api.openai.com") else "max_tokens"
    messages = [{"role": "system", "content": system}, asked] if system else [asked]
    return f"{'/openai/v1' if azure else ''}/chat/completions", {"model": model.name, "messages": messages, limit: most}
