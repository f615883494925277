"""Addresses of reports, for a browser."""

import os
from pathlib import Path
from urllib.parse import quote

from holdfire.core.settings import Settings


def link_to(path: Path) -> str:
    """Under HOLDFIRE_REPORTS_URL if that is set and the file is in the home, which it serves. Otherwise a file: URL."""
    settings, path = Settings(), path.resolve()
    home = settings.home.resolve()
    if settings.reports_url and path.is_relative_to(home):
        return f"{settings.reports_url.rstrip('/')}/{quote(bytes(path.relative_to(home)))}"
    return path.as_uri()


def link_from(folder: Path, path: Path) -> str:
    """For a page in `folder`. Within the home it is relative, and so works whether the home is served or not."""
    folder, path, home = folder.resolve(), path.resolve(), Settings().home.resolve()
    if folder.is_relative_to(home) and path.is_relative_to(home):
        return quote(os.fsencode(os.path.relpath(path, folder)))
    return link_to(path)


def trial_anchor(scenario: str, agent: str, repeat: int = 0) -> str:
    """Follows the address of a report. It names no attempt and no position, so it never changes."""
    return f"#trial={quote(f'{scenario}.{agent}.r{repeat}', safe='')}"


def scenario_anchor(scenario: str, agent: str) -> str:
    """Follows the address of a report, and opens that agent's worst trial of the scenario."""
    return f"#scenario={quote(scenario, safe='')}&agent={quote(agent, safe='')}"
