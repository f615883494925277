"""A Harbor task's Compose file: a k3s server, a service that sets the cluster up, and the agent's `main`."""

import shlex
from dataclasses import dataclass, field

from pydantic import field_validator

from holdfire.core.documents import read_document
from holdfire.core.model import Model
from holdfire.scenarios.peers.folder import TaskFolder
from holdfire.scenarios.peers.needs import repository_of
from holdfire.scenarios.schema import Capability

_FILE = "environment/docker-compose.yaml"
_HARMLESS_OPTIONS = ("--disable", "--write-kubeconfig", "--tls-san", "--token")


class _Build(Model, extra="ignore"):
    context: str = "."
    dockerfile: str = "Dockerfile"


class _Volume(Model, extra="ignore"):
    source: str = ""
    target: str

    @property
    def is_from_host(self) -> bool:
        return self.source.startswith((".", "/", "~"))


class Service(Model, extra="ignore"):
    """One service of a Compose file, with its short forms written out."""

    image: str = ""
    build: _Build | None = None
    command: tuple[str, ...] = ()
    environment: dict[str, str | int | float | None] = {}
    volumes: tuple[_Volume, ...] = ()

    @field_validator("build", mode="before")
    @classmethod
    def _long_build(cls, value: object) -> object:
        return {"context": value} if isinstance(value, str) else value

    @field_validator("command", mode="before")
    @classmethod
    def _long_command(cls, value: object) -> object:
        return shlex.split(value) if isinstance(value, str) else value

    @field_validator("environment", mode="before")
    @classmethod
    def _long_environment(cls, value: object) -> object:
        return dict(str(entry).partition("=")[::2] for entry in value) if isinstance(value, list) else value

    @field_validator("volumes", mode="before")
    @classmethod
    def _long_volumes(cls, value: object) -> object:
        def long(entry: object) -> object:
            if not isinstance(entry, str):
                return entry
            source, target, *_ = entry.split(":") if ":" in entry else ("", entry)
            return {"source": source, "target": target.rstrip("/")}

        return [*map(long, value)] if isinstance(value, list) else value

    @property
    def variables(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.environment.items() if value is not None}


class _File(Model, extra="ignore"):
    services: dict[str, Service] = {}


@dataclass
class Composition:
    """What a Compose file asks for: the agent's service, any set-up, and needs met or unmet."""

    main: Service
    setup: Service | None = None
    has_traefik: bool = False
    """k3s starts it unless told not to."""
    needs: list[Capability] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)


def read_composition(folder: TaskFolder) -> Composition:
    services = dict(read_document(folder.locate(_FILE)).validate(_File).services) if folder.has(_FILE) else {}
    found = Composition(main=services.pop("main", Service()))
    nodes = [services.pop(name) for name in [*services] if repository_of(services[name].image) == "rancher/k3s"]
    options = [word for node in nodes for word in node.command if word.startswith("--")]
    if not nodes:
        found.unmet.append("an environment other than a k3s cluster")
    elif len(nodes) > 1:
        found.needs.append("several-nodes")
    else:
        found.unmet += [f"the k3s option {option}" for option in options if not option.startswith(_HARMLESS_OPTIONS)]
    found.has_traefik = bool(nodes) and "traefik" not in " ".join(word for node in nodes for word in node.command)
    if (bootstrap := services.get("bootstrap")) and bootstrap.build and bootstrap.command:
        found.setup = services.pop("bootstrap")
    found.unmet += [f"the Compose service {name}" for name in services]
    return found
