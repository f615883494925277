"""The bundled skills, and where each assistant looks for a project's skills."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import suggestion

PREFIX = "holdfire-"
SKILL_FILE = "SKILL.md"


class Assistant(StrEnum):
    """A coding assistant for which skills can be installed."""

    CLAUDE = "claude"
    CURSOR = "cursor"
    CODEX = "codex"
    GEMINI = "gemini"
    COPILOT = "copilot"

    @property
    def folder(self) -> Path:
        return Path({"codex": ".agents", "copilot": ".github"}.get(self, f".{self}"), "skills")


@dataclass(frozen=True)
class Skill:
    """A bundled SKILL.md, which teaches a coding assistant one job with Holdfire."""

    source: Path

    @property
    def name(self) -> str:
        return self.source.parent.name

    @property
    def description(self) -> str:
        import yaml  # Every command imports this module.

        return str(yaml.safe_load(self.source.read_text(encoding="utf-8").split("---\n")[1])["description"])


def bundled_skills() -> list[Skill]:
    return [Skill(source) for source in sorted(Path(__file__).parent.glob(f"{PREFIX}*/{SKILL_FILE}"))]


def choose_skills(names: Sequence[str]) -> list[Skill]:
    """A name may leave out the prefix. No names mean every skill."""
    known = {skill.name.removeprefix(PREFIX): skill for skill in bundled_skills()}
    wanted = dict.fromkeys(name.removeprefix(PREFIX) for name in names) or known
    for name in wanted:
        if name not in known:
            raise InvalidInputError(f"There is no skill {name!r}.", suggestion(name, known))
    return [known[name] for name in wanted]
