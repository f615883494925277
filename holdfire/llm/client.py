"""One question to a model, from the host."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from holdfire.llm.choice import ModelName, parse_model
from holdfire.llm.provider import Question
from holdfire.llm.providers import PROVIDERS
from holdfire.llm.reading import Reading
from holdfire.llm.transport import open_session, redacted, said, send
from holdfire.llm.upstream import ModelReplyError, Upstream


@dataclass(frozen=True)
class Completion:
    """A model's answer to one question."""

    text: str
    input_tokens: int | None
    """None if the provider did not say."""
    output_tokens: int | None


def complete(
    model: str, system: str, prompt: str, max_tokens: int = 2048, *, upstream: Upstream | None = None
) -> Completion:
    """`model` is `provider/NAME`. Raises InvalidInputError, ModelSetupError, ModelOutageError or ModelReplyError."""
    name = parse_model(model)
    upstream = upstream or PROVIDERS[name.provider].upstream()
    asking = _ask(name, upstream, Question(name.name, system, prompt, max_tokens))
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, asking).result()
    return asyncio.run(asking)


async def _ask(model: ModelName, upstream: Upstream, question: Question) -> Completion:
    provider = PROVIDERS[model.provider]
    target, body = provider.request(question, upstream)
    headers = {"Content-Type": "application/json", **provider.request_headers}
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
