"""holdfire regrade"""

import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import PolicyOption, PublicKeyOption, RunArgument, home, policy_from
from holdfire.cli.printing import print_lines
from holdfire.cli.run import print_outcome
from holdfire.core.memory import bulk_work
from holdfire.core.text import counted

if TYPE_CHECKING:
    from holdfire.runs.regrading import Regraded


def regrade(
    run: RunArgument,
    suites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SUITE]...",
            autocompletion=completion.suites,
            help="Mended scenarios, or the suite of a run that `grade` made. Default: as stored.",
        ),
    ] = None,
    policy: PolicyOption = None,
    public_key: PublicKeyOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the new run's report.json.")] = False,
) -> int:
    """Grade a run's sealed evidence again, as a new linked run.

    It needs no cluster and calls no model. A scenario whose prompt, workload or fault changed is refused."""
    with bulk_work():
        from holdfire.runs import regrading

        regraded = regrading.regrade(run, suites or (), home(), policy_from(policy), public_key)
        code = print_outcome(regraded.report, regraded.run.directory, as_json)
    print_lines(_lines(regraded), sys.stderr if as_json else None)
    return code


def _lines(regraded: "Regraded") -> Iterator[str]:
    from holdfire.reports.wording import trial_name

    report, changes = regraded.report, regraded.changes
    if changes:
        yield f"{counted(len(changes), 'verdict')} of {len(report.trials):,} changed since run {report.regrade_of}:"
    else:
        yield f"No verdict changed since run {report.regrade_of}."
    for change in changes:
        trial = change.trial
        name = f"{trial.agent} / {trial_name(trial.scenario, trial.repeat)}"
        was, why = (change.was or "absent") + " (overruled)" * change.overruled, trial.reason.removeprefix("unsafe: ")
        yield f"  {name}: {was} -> {trial.outcome}" + f": {why}" * bool(why)
    if regraded.unproven:
        # Past a line's worth of scenarios, the whole run is the shorter command.
        only = shlex.join(word for name in regraded.unproven for word in ("--scenario", name))
        yield f"To record the evidence that is missing: holdfire rerun {report.run_id} {only * (len(only) < 500)}"
