"""What the exports to other tools' formats share."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from holdfire.core.errors import InvalidInputError
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import Run
from holdfire.reports.timeline import AGENT_STAGE


def records_of(run: Run) -> Iterator[TrialRecord]:
    """The attempt that counts for each trial."""
    records = run.iter_final_records()
    if (first := next(records, None)) is None:
        raise InvalidInputError("The run has no finished trial to export.", "Resume it first.", file=run.directory)
    return chain([first], records)


def agent_began_ms(record: TrialRecord) -> float:
    return next((stage.start_ms for stage in record.stages if stage.name == AGENT_STAGE), 0)


def given(**fields: Any) -> dict[str, Any]:
    """What is unknown is left out."""
    return {key: value for key, value in fields.items() if value is not None}
