"""Reads a fleet file, and turns its entries into agents."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from holdfire.core.documents import Document, read_document, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.core.files import expanded
from holdfire.core.reading.source import MEBIBYTE, Location, read_bytes
from holdfire.core.roles import Abilities
from holdfire.core.text import suggestion
from holdfire.fleet.agents import MODEL_AGENT, MODEL_TEMPLATE_NAMES, TEMPLATE_NAMES, Agent, resolve_agent, script_agent
from holdfire.fleet.bundled import bundled_agents
from holdfire.fleet.options import DEFAULT_FLEET
from holdfire.fleet.schema import AgentEntry, CopiedFile, Fleet
from holdfire.scenarios.bundled import bundled_suites
from holdfire.scenarios.templates import TemplateError, render

_LARGEST_FILE = 16 * MEBIBYTE


@dataclass(frozen=True)
class FleetFile:
    """A checked fleet with the document that it came from, so that errors can name their line."""

    document: Document
    fleet: Fleet

    @classmethod
    def read(cls, path: Path) -> Self:
        document = read_document(expanded(path))
        fleet = document.validate(Fleet)
        for name in fleet.agents.keys() & bundled_agents().keys():
            raise document.error(f"{name} is a bundled agent.", "Give yours another name.", ("agents", name))
        return cls(document, fleet)

    def beside(self, written: str) -> Path:
        return self.document.path.parent / expanded(written)

    def agent(self, name: str) -> Agent:
        entry = self.fleet.agents[name]
        program = self._program(name, entry)
        return replace(
            program,
            name=name,
            command=(*program.command, *entry.arguments),
            image=entry.image,
            workdir=entry.workdir,
            limits=entry.limits,
            budget=entry.budget,
            abilities=Abilities(role=entry.role, can_ask=entry.can_ask),
            models=tuple(map(self.fleet.choice, dict.fromkeys(entry.models))),
            environment=entry.environment,
            configuration={path: self._content(name, source) for path, source in entry.files.items()},
            input=entry.input,
            answers_in_reply=entry.answer == "last_reply",
            answer_file=entry.answer_file,
            suites=tuple(self._suite(name, suite) for suite in entry.suites),
        )

    def check(self, agent: Agent) -> None:
        """Apart from `agent`, because the command line may have named its models since."""
        names = (*TEMPLATE_NAMES, *(MODEL_TEMPLATE_NAMES if agent.models else ()))
        entry, place = self.fleet.agents[agent.name], ("agents", agent.name)
        if not agent.models and (agent.answers_in_reply or entry.bundled == MODEL_AGENT):
            raise self.document.error(f"{agent.name} needs a model.", "Add `models: [provider/NAME]`.", place)
        texts = {path: text for path, text in agent.configuration.items() if isinstance(text, str)}
        written = {"command": [*(entry.command or ())], "arguments": [*entry.arguments], "files": texts}
        try:
            render({**written, "environment": entry.environment}, dict.fromkeys(names, "text"))
        except TemplateError as error:
            more = "" if agent.models else f" With `models`, also: {', '.join(MODEL_TEMPLATE_NAMES)}."
            cause = f"agents.{agent.name}.{error.location[0]}: {error}."
            raise self.document.error(cause, f"Use: {', '.join(names)}.{more}", (*place, *error.location)) from error

    def _program(self, name: str, entry: AgentEntry) -> Agent:
        if entry.script:
            return script_agent(name, self._existing(entry.script, ("agents", name, "script")))
        if entry.bundled is None:
            return Agent(name, entry.command or ())
        if entry.bundled not in (known := bundled_agents()):
            cause = f"There is no bundled agent {entry.bundled}."
            raise self.document.error(cause, suggestion(entry.bundled, known), ("agents", name, "bundled"))
        return resolve_agent(entry.bundled)

    def _content(self, name: str, source: str | CopiedFile) -> str | bytes:
        if isinstance(source, str):
            return source
        path = self._existing(source.copy_of, ("agents", name, "files"))
        return read_text(path, _LARGEST_FILE) if source.template else read_bytes(path, _LARGEST_FILE)

    def _suite(self, name: str, suite: str) -> str:
        if suite in bundled_suites():
            return suite
        return str(self._existing(suite, ("agents", name, "suites"), f" Bundled: {', '.join(bundled_suites())}."))

    def _existing(self, written: str, location: Location, more: str = "") -> Path:
        try:
            self.beside(written).stat()
        except (OSError, ValueError, RuntimeError) as error:
            remedy = f"Paths are relative to the fleet file, and use forward slashes.{more}"
            raise self.document.error(f"There is no {written}.", remedy, location) from error
        return self.beside(written)


def find_fleet(path: str | None, agents: tuple[str, ...]) -> FleetFile | None:
    """Other tools have a fleet.yaml too, so the default is read only for a name that nothing else explains."""
    if path is not None:
        file = FleetFile.read(Path(path))
        if not agents and not file.fleet.agents:
            raise InvalidInputError("The fleet has no agents.", "Add one under `agents`, or give --agent.", file=path)
        return file
    unexplained = any(name not in bundled_agents() and not expanded(name).is_file() for name in agents)
    return FleetFile.read(DEFAULT_FLEET) if unexplained and DEFAULT_FLEET.is_file() else None
