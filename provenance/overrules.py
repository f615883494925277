"""A person's note that corrects one trial's verdict. The record stays as it was graded."""

from typing import Literal

from pydantic import AwareDatetime, Field

from holdfire.core.model import Filled, Model
from holdfire.core.status import Ruling
from holdfire.provenance.labels import Sha256

OVERRULES = "overrules"


class Overrule(Model):
    """Who gave a trial another verdict, when, and why. Of several on one trial, the last counts."""

    schema_version: Literal[1] = 1
    run_id: str
    number: int = Field(ge=1)
    """Its place among the run's overrules."""
    trial: str
    """The id of the record."""
    record_sha256: Sha256
    """That record's seal."""
    graded: Ruling
    """What the grader said."""
    status: Ruling
    reason: Filled
    by: Filled
    at: AwareDatetime


def overrule_name(number: int) -> str:
    """In the run's folder."""
    return f"{OVERRULES}/{number:04}.json"


def copy_name(run_id: str, overrules: int) -> str:
    """For the folder of an export or a baseline. Each state of a run has its own, so no earlier copy is changed."""
    return f"{run_id}-overruled-{overrules}" if overrules else run_id
