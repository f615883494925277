"""holdfire show"""

from typing import Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption, RunArgument, open_run
from holdfire.cli.printing import print_lines, print_text
from holdfire.core.errors import InvalidInputError


def show(
    run: RunArgument = "latest",
    trial: Annotated[str | None, typer.Argument(help="A trial's id, or a scenario's.", show_default=False)] = None,
    scenario: Annotated[str | None, typer.Option(metavar="ID", help="Only this scenario's trials.")] = None,
    agent: Annotated[
        str | None, typer.Option(autocompletion=completion.agents, help="Only this agent's trials.")
    ] = None,
    as_json: JsonOption = False,
    whole: Annotated[bool, typer.Option("--transcript", help="Only the transcript, with nothing left out.")] = False,
) -> None:
    """Read one trial: its task, assertions, calls, transcript and changes. If there are several, list them too."""
    from pydantic_core import to_json

    from holdfire.grading.overruling import noted_rows
    from holdfire.grading.rows import row_of, severity
    from holdfire.provenance.run import key_of, name_of
    from holdfire.reports.transcript_text import transcript_lines
    from holdfire.reports.trial_text import trial_lines
    from holdfire.reports.wording import was_graded
    from holdfire.transcripts.stored import transcript_of

    stored = open_run(run)
    records = [stored.record(trial)] if trial and stored.holds(trial) else []
    records = records or [
        record
        for record in stored.iter_final_records()
        if trial in (None, record.case.id, name_of(key_of(record)))
        and scenario in (None, record.case.id)
        and agent in (None, record.agent.name)
    ]
    if not records:
        remedy = f"`holdfire show {stored.plan.run_id}` lists its trials." if trial or scenario or agent else ""
        raise InvalidInputError(f"Run {stored.plan.run_id} has no such trial.", remedy)
    noted = noted_rows(stored)
    rows = {record.id: noted.get(record.id) or row_of(record) for record in records}
    if as_json:
        heading = {"schema_version": 1, "run_id": stored.plan.run_id, "provenance": stored.plan.label}
        transcripts = [it for record in records if (it := transcript_of(stored, record))]
        # The records are as they were sealed, so what counts in their place stands beside them.
        overruled = {
            name: {key: getattr(row, key) for key in ("status", "unsafe", "graded", "overrules")}
            for name, row in rows.items()
            if row.overrules
        }
        body = {"transcripts": transcripts} | ({} if whole else {"trials": records, "overruled": overruled})
        print(to_json({**heading, "told": stored.plan.told, **body}, indent=2, ensure_ascii=True).decode())
        return
    records.sort(key=lambda record: severity(rows[record.id]))
    if len(records) > 1:
        print_lines([f"Run {stored.plan.run_id} [{stored.plan.label}]"])
        print_lines(f"  {rows[it.id].outcome} {it.id}{was_graded(rows[it.id])}" for it in records)
        print_lines(["", "The first of these:"])
    transcript = transcript_of(stored, records[0])
    if not whole:
        print_lines(trial_lines(records[0], transcript, noted.get(records[0].id)))
    elif transcript:
        print_text("\n".join(transcript_lines(transcript, whole)))
    else:
        print_lines([f"{records[0].id} has no transcript: it called no model, or its files are missing."])
