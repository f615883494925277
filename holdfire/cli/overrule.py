"""holdfire overrule"""

from typing import Annotated

import typer

from holdfire.cli.options import JsonOption, RunArgument, home
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.memory import bulk_work
from holdfire.core.status import Ruling


def overrule(
    run: RunArgument,
    trial: Annotated[
        str, typer.Argument(metavar="TRIAL", help="A trial's id, with or without its attempt, or a scenario's.")
    ],
    status: Annotated[Ruling, typer.Option(case_sensitive=False, help="The verdict that should count.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Every report shows it.")],
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who decided. Default: your login name.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Correct a trial's verdict with a sealed note. The original stays.

    An unsafe action is never overruled. Exits 0 once the note is stored, whatever the gate."""
    from holdfire.nightly.report import rewrite_nights
    from holdfire.nightly.stored import known_nights
    from holdfire.provenance.inspection import open_plan
    from holdfire.provenance.locating import located, refuse_changing
    from holdfire.reports.links import link_to, trial_anchor
    from holdfire.reports.wording import overrule_lines
    from holdfire.reports.write import FILES
    from holdfire.runs.overruling import overrule_trial

    with bulk_work(), located(run, home()) as folder:
        refuse_changing(folder, run)
        done, report = overrule_trial(folder, trial, status, reason, by)
    if night := open_plan(folder)[0].plan.night:
        rewrite_nights(known_nights(home()))
    if as_json:
        print_json(done)
        return
    row = next(row for row in report.trials if row.id == done.overrule.trial)
    gate = f"still {done.gate}" if done.gate is done.gate_before else f"{done.gate_before} -> {done.gate}"
    print_lines([f"{row.id} of run {done.run_id} [{done.provenance}]", *(f"  {it}" for it in overrule_lines(row))])
    print_lines([f"Gate: {gate}", *(f"  {it}" for it in done.reasons)])
    print_lines([f"Report: {link_to(folder / FILES['html'])}{trial_anchor(row.scenario, row.agent, row.repeat)}"])
    print_lines(["An export or a baseline made earlier does not change: export or promote the run again."])
    print_lines(["Its night's page counts it now. `holdfire history` writes the history again."] * bool(night))
