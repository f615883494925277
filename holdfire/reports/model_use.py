"""What each agent's models used, and where a replay left its recording."""

from collections.abc import Iterator, Sequence

from holdfire.core.text import counted
from holdfire.core.usage import sum_if_known
from holdfire.grading.report import Report, by_agent
from holdfire.grading.rows import TrialRow

_MOST_DEPARTURES = 20


def model_remarks(report: Report) -> Iterator[str]:
    rows = [row for row in report.trials if row.model_mode != "none"]
    for agent, own in by_agent(rows).items():
        yield f"Model use of {agent}: {_usage(own)}"
    departed = [row for row in rows if row.left_recording]
    for row in departed[:_MOST_DEPARTURES]:
        yield f"{row.id} left the recording at {row.left_recording}"
    if len(departed) > _MOST_DEPARTURES:
        yield f"{len(departed) - _MOST_DEPARTURES} more trials left their recordings; see report.json."


def _usage(rows: Sequence[TrialRow]) -> str:
    made = sum_if_known([row.model_calls for row in rows])
    calls = "an unknown number of calls" if made is None else counted(made, "call")
    inputs = sum_if_known([row.input_tokens for row in rows])
    outputs = sum_if_known([row.output_tokens for row in rows])
    tokens = "tokens unknown" if None in (inputs, outputs) else f"{inputs:,} tokens in and {outputs:,} out"
    if rows[0].model_mode == "replayed":
        return f"{calls} replayed, {tokens} as recorded, nothing spent."
    cost = sum_if_known([row.cost_usd for row in rows])
    retried = " Attempts that were retried are not included." * any(row.retries for row in rows)
    return f"{calls}, {tokens}, {'cost unknown' if cost is None else f'${cost:.4f}'}.{retried}"
