"""The base of every model that is stored, or read from a user's file."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Schemas are built on first use: most commands need only a few of them.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
