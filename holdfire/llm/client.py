"""One question to a model, from the host."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from holdfire.core.usage import sum_if_known
from holdfire.llm.choice import ModelName, parse_model
from holdfire.llm.provider import Question
from holdfire.llm.providers import PROVIDERS
from holdfire.llm.reading import Reading
from holdfire.llm.transport import open_session, redacted, said, send
from holdfire.llm.upstream import ModelReplyError, Upstream

ROOM_TO_REASON = 30_000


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
    """A limit on tokens includes reasoning, which can use it up before the reply is written."""
    replies = [await _reading(model, upstream, question)]
    if (used := replies[0][0].tokens) and used.output >= question.max_tokens:
        with suppress(ModelReplyError):  # The model may not take so high a limit.
            more = replace(question, max_tokens=question.max_tokens + ROOM_TO_REASON)
            replies.append(await _reading(model, upstream, more))
    reading, content = replies[-1]
    if not reading.text:
        raise ModelReplyError(
            f"{model} replied with no text: {said(content, upstream)}", "Check the address, or allow more tokens."
        )
    tokens = [it.tokens for it, _ in replies]
    inputs, outputs = [it.input if it else None for it in tokens], [it.output if it else None for it in tokens]
    return Completion(redacted(reading.text, upstream.secrets()), sum_if_known(inputs), sum_if_known(outputs))


async def _reading(model: ModelName, upstream: Upstream, question: Question) -> tuple[Reading, bytes]:
    provider = PROVIDERS[model.provider]
    target, body = provider.request(question, upstream)
    headers = {"Content-Type": "application/json", **provider.request_headers}
    async with open_session(upstream) as session:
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
    return reading, content
