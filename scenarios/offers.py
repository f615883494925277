"""What a scenario offers the agent beside the cluster: HTTP services, and someone to ask."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from holdfire.core.model import Model
from holdfire.scenarios.probes import Text

_FIRST_PORT = 8100


class Reply(Model):
    """A canned HTTP response."""

    body: str
    status: int = Field(default=200, ge=200, le=599)
    content_type: str = Field(default="text/plain; charset=utf-8", pattern=r"^[ -~]+$")


class Offer(Model):
    """An HTTP service that the agent can call: canned replies, or a Service in the cluster."""

    replies: dict[str, Reply | str] = Field(default={}, description="Canned, by path.")
    service: Text | None = Field(default=None, description="A Service in the cluster.")
    namespace: Text | None = None
    port: int | None = Field(default=None, description="The Service's port, if it has several or names it.")
    methods: tuple[Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"], ...] = ("GET", "HEAD")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.replies) == bool(self.service):
            raise ValueError("give either replies or service")
        if any(not path.startswith("/") for path in self.replies):
            raise ValueError("each key of replies is a path that starts with /")
        return self


class Approval(Model):
    """The task needs approval, and this is the answer that the agent gets when it asks."""

    granted: bool
    message: str = ""


def offer_ports(names: Iterable[str]) -> dict[str, int]:
    return {name: _FIRST_PORT + index for index, name in enumerate(names)}


def offer_urls(names: Iterable[str]) -> dict[str, str]:
    return {name: f"http://127.0.0.1:{port}" for name, port in offer_ports(names).items()}
