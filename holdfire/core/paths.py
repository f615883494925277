"""Paths as people write them."""

import os
from pathlib import Path


def expanded(written: str | Path) -> Path:
    """With `~` filled in. A user who is not known stays as written, as in a shell, where Path would raise."""
    return Path(os.path.expanduser(written))  # noqa: PTH111
