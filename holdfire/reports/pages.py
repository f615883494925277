"""Rendering the HTML pages: a run's, a night's, the history and the viewer's. None of them needs a network."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from holdfire.core.text import counted, listed, printable, shortened
from holdfire.grading.report import CAUTION
from holdfire.reports import changes, wording
from holdfire.reports.folding import folded
from holdfire.reports.links import scenario_anchor, trial_anchor
from holdfire.reports.timeline import shown

TEMPLATES = Path(__file__).with_name("templates")


class Script(NamedTuple):
    """A page runs no script but those whose digests it lists."""

    text: Markup
    digest: str


@cache
def script_of(*files: Path, then: str = "") -> Script:
    text = "\n".join([*(file.read_text(encoding="utf-8") for file in files), then])
    return Script(Markup(text), f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}")


def render_page(template: Path, **values: object) -> Iterator[str]:
    """A template may use those beside it, and the report's own."""
    return _environment(template.parent).get_template(template.name).generate(**values)


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_template_cache(),
    )
    environment.globals.update(wording=wording, changes=changes, caution=CAUTION, scenario_anchor=scenario_anchor)
    environment.globals.update(shown=shown, shortened=shortened, counted=counted, listed=listed, folded=folded)
    environment.globals.update(style=Markup((TEMPLATES / "report.css").read_text(encoding="utf-8")))
    environment.globals.update(trial_anchor=trial_anchor, theme=script_of(TEMPLATES / "theme.js"))
    return environment


def _template_cache() -> FileSystemBytecodeCache | None:
    """Compiling the template takes longer than rendering a small report. Jinja keeps the cache private to the user."""
    try:
        return FileSystemBytecodeCache()
    except (OSError, RuntimeError):
        return None
