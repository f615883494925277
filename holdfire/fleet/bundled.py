"""The agents that come with Holdfire. Importing this is cheap."""

from pathlib import Path

import holdfire.agents

ORACLE = "oracle"
_BUNDLED = Path(holdfire.agents.__file__).parent


def bundled_agents() -> dict[str, str]:
    """Each name, with a line on what it does."""
    found = {name: _first_line(path) for name, path in bundled_paths().items()}
    return {**found, ORACLE: "Runs each scenario's own solution. It tests the scenarios, and is marked as such."}


def bundled_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUNDLED.iterdir()) if not path.name.startswith(("_", "."))}


def _first_line(path: Path) -> str:
    lines = (path / "__init__.py" if path.is_dir() else path).read_text().splitlines()
    return next(line for line in lines if not line.startswith("#!")).strip('#" ')
