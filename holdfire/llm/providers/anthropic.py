"""Anthropic's Messages API."""

from typing import Any

from holdfire.llm.provider import ProviderSpec, Question, ReplyFormat
from holdfire.llm.upstream import Upstream


class Anthropic(ProviderSpec):
    """Messages, and counting their tokens."""

    name = "anthropic"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    url_variables = ("ANTHROPIC_BASE_URL",)
    default_url = "https://api.anthropic.com"
    key_header = "x-api-key"
    sandbox_keys = ("ANTHROPIC_API_KEY",)
    sandbox_urls = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE")
    routes = {r"(/v1){0,2}/(?P<action>messages(/count_tokens)?)": "/v1/{action}"}
    passed_headers = ("anthropic-version", "anthropic-beta")
    passed_query = ("beta",)
    free_actions = optional_actions = ("messages/count_tokens",)
    request_headers = {"anthropic-version": "2023-06-01"}
    reply = ReplyFormat(
        usage=(("usage",), ("message", "usage")),
        counts={
            "input": (("input_tokens",),),
            "output": (("output_tokens",),),
            "cached beside": (("cache_read_input_tokens",),),
            "written": (("cache_creation_input_tokens",),),
        },
        texts=(("delta", "text"),),
        blocks=(("content",),),
    )

    def request(self, question: Question, upstream: Upstream) -> tuple[str, dict[str, Any]]:
        messages = [{"role": "user", "content": question.prompt}]
        body = {"model": question.model, "max_tokens": question.max_tokens, "messages": messages}
        return "/v1/messages", body | ({"system": question.system} if question.system else {})
