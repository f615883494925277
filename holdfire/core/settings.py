"""Settings read from HOLDFIRE_* environment variables."""

import os
from pathlib import Path

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def _default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "holdfire"


class Settings(BaseSettings):
    """Where Holdfire keeps its files and serves its reports, and how long it waits to try again."""

    model_config = SettingsConfigDict(env_prefix="HOLDFIRE_", env_ignore_empty=True, validate_default=True)

    home: Path = Path(".holdfire")
    """Runs, and the database of Holdfire's own Prefect server."""
    cache: Path = Field(default_factory=_default_cache)
    """What all homes on this machine share: downloads and build locks."""
    releases_url: str | None = None
    """A mirror of the releases that Arm machines download, with a folder for each maker's host."""
    reports_url: str | None = None
    """Where the home is served, so that links to reports open from the Prefect UI."""
    viewer_port: int | None = Field(default=None, ge=1, le=65_535)
    """For `view` and for `up`'s viewer, in place of the port that each would choose."""
    retry_seconds: float = Field(default=5, ge=0, le=3600)
    """The pause before a trial's second attempt. That before its third is four times as long."""

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()
