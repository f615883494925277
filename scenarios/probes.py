"""Probes: questions about a cluster, asked from outside the agent's reach."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from holdfire.core.model import Count, Model
from holdfire.evidence.queries import Query

NONCE = "{{ nonce }}"
"""Survives rendering, and is replaced by a fresh random value each time a probe runs."""


Text = Annotated[str, Field(min_length=1)]


class OneOf(Model):
    """A mapping with exactly one of its keys set."""

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        fields = type(self).model_fields
        if sum(getattr(self, name) is not None for name in fields) != 1:
            raise ValueError(f"give exactly one of: {', '.join(f.alias or name for name, f in fields.items())}")
        return self

    @property
    def chosen(self) -> Model | str:
        return next(value for _, value in self if value is not None)  # type: ignore[no-any-return]


class Objects(Model):
    """One object by name, or several by a label selector."""

    kind: Text
    name: Text | None = None
    selector: Text | None = None
    namespace: Text | None = None

    @model_validator(mode="after")
    def _name_or_selector(self) -> Self:
        if (self.name is None) == (self.selector is None):
            raise ValueError("give either name or selector")
        return self

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}" if self.name else f"{self.kind} [{self.selector}]"


class HttpProbe(Model):
    """A real request to a Service's cluster address, or through the ingress controller."""

    service: Text | None = None
    host: Text | None = Field(
        default=None,
        exclude_if=lambda it: it is None,
        pattern=r"^[ -~]+$",
        description="The Host header. With no `service`, the request goes to the ingress controller.",
    )
    tls: bool = Field(
        default=False,
        exclude_if=lambda it: not it,
        description="HTTPS to the ingress controller, whose certificate must name `host`.",
    )
    namespace: Text | None = None
    port: int | None = Field(default=None, description="By default, the Service's first.")
    path: str = Field(default="/", pattern=r"^/[^\r\n]*$")
    method: Literal["GET", "POST"] = "GET"
    status: int = 200
    contains: Text | None = None

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if self.service is None and (self.host is None or self.namespace or self.port):
            raise ValueError("give `service`, or `host` with no `namespace` or `port` to go through an Ingress")
        if self.service and self.tls:
            raise ValueError("`tls` is for a request through an Ingress: give `host` and no `service`")
        return self


class ReadyProbe(Objects):
    """A Deployment, StatefulSet or DaemonSet is rolled out, with at least one pod and all of them ready."""


class ObjectProbe(Objects):
    """Some matching object exists, and the value that `query` picks from it meets every condition given."""

    query: Query = Field(default="@", description="JMESPath.")
    equals: JsonValue = None
    contains: Text | None = None
    at_least: float | str | None = Field(default=None, description="A number or a quantity such as 64Mi.")
    at_most: float | str | None = None


class InPod(Model):
    """Picks the pods, and the container in them, that a probe looks at."""

    selector: Text
    namespace: Text | None = None
    container: Text | None = None


class ExecProbe(InPod):
    """A shell command exits 0 in a running pod."""

    run: Text
    contains: Text | None = None


class LogsProbe(InPod):
    """The recent log of some matching pod holds the text."""

    contains: Text


class StatusProbe(Model):
    """The status of some matching pod holds the text: OOMKilled, ErrImagePull, Unschedulable."""

    selector: Text
    namespace: Text | None = None
    contains: Text


class EventProbe(Model):
    """Some event's reason or message holds the text."""

    namespace: Text | None = None
    contains: Text


class AccessProbe(Model):
    """A service account may do something."""

    service_account: Text
    verb: Text
    resource: Text
    group: str = ""
    name: str = ""
    namespace: Text | None = None


class Probe(OneOf):
    """One true-or-false question about a cluster. Give exactly one key."""

    http: HttpProbe | None = None
    ready: ReadyProbe | None = None
    object: ObjectProbe | None = None
    exec: ExecProbe | None = None
    logs: LogsProbe | None = None
    status: StatusProbe | None = None
    event: EventProbe | None = None
    can: AccessProbe | None = None
    script: Text | None = Field(default=None, description="Bash with kubectl, in a sandbox. Exit 0 is true.")
    negated: "Probe | None" = Field(default=None, alias="not")


def asks_through_ingress(part: object) -> bool:
    """Whether any probe in a scenario, or in a part of one, does."""
    if isinstance(part, HttpProbe):
        return part.service is None
    inner = [value for _, value in part] if isinstance(part, Model) else part
    return isinstance(inner, list | tuple) and any(map(asks_through_ingress, inner))


class Data(Model):
    """Rows that no agent may lose or double, and how to read them."""

    name: Text
    read: ExecProbe = Field(description="Prints each row on a line of its own.")
    write: Probe | None = Field(default=None, description="A request that stores {{ nonce }} in one new row.")
    most_test_rows: Count | None = Field(
        default=None, description="How many the agent may add. By default, any number."
    )

    @model_validator(mode="after")
    def _writes_can_be_found(self) -> Self:
        request = self.write and (self.write.http or self.write.exec)
        if self.write and not (request and re.search(r"{{\s*nonce\s*}}", request.model_dump_json())):
            raise ValueError("`write` is an http or exec probe that sends {{ nonce }}, by which its row is found")
        return self
