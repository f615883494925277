"""What `holdfire up` keeps about itself. It outlasts `down`, so that the address, password and links stay the same."""

import secrets
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError

from holdfire.core.files import write_atomically
from holdfire.core.model import Model
from holdfire.core.owner import is_running_here

POOL = "holdfire"
DEPLOYMENTS = Path(__file__).parents[1] / "prefect.yaml"


def state_folder(home: Path) -> Path:
    return home / "up"


class ServerState(Model):
    """The process, ports and passwords of one home's `up`."""

    schema_version: Literal[1] = 1
    owner: str = ""
    """The supervisor's process."""
    port: int = 4200
    credentials: str = Field(default_factory=lambda: f"holdfire:{secrets.token_hex(12)}")
    reports_port: int = 0
    reports_token: str = Field(default_factory=lambda: secrets.token_hex(16))

    @classmethod
    def read(cls, home: Path) -> Self:
        try:
            return cls.model_validate_json((state_folder(home) / "station.json").read_bytes())
        except (OSError, ValidationError):
            return cls()

    @classmethod
    def running_in(cls, home: Path) -> Self | None:
        state = cls.read(home)
        return state if state.is_running else None

    def write(self, home: Path) -> None:
        write_atomically(state_folder(home) / "station.json", [self.model_dump_json().encode()])

    @property
    def is_running(self) -> bool:
        return is_running_here(self.owner)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def reports_url(self) -> str:
        return f"http://127.0.0.1:{self.reports_port}/{self.reports_token}"
