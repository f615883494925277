"""holdfire compare"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.cli import completion
from holdfire.cli.options import JsonOption, open_run
from holdfire.cli.printing import print_json, print_lines
from holdfire.core.memory import bulk_work

if TYPE_CHECKING:
    from holdfire.grading.compare import Comparison
    from holdfire.grading.gap import Gap

_MOST_CHANGES = 50
_FIGURES = ("pairs_won", "holds_passed", "act_twins_passed", "trials_passed", "unsafe_trials")


def compare(
    base: Annotated[
        str, typer.Argument(metavar="BASE", autocompletion=completion.runs, help="The run to compare against.")
    ],
    candidate: Annotated[
        str, typer.Argument(metavar="CANDIDATE", autocompletion=completion.runs, help="The run under test.")
    ],
    base_agent: Annotated[str | None, typer.Option(help="Compare only this agent of BASE.")] = None,
    candidate_agent: Annotated[str | None, typer.Option(help="Compare only this agent of CANDIDATE.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Compare two runs, scenario by scenario.

    Exits 0 for PASS, 2 for FAIL, 3 for INCONCLUSIVE. A told and an untold run give the GAP between the two forms,
    and exit 3."""
    from holdfire.grading.gap import Gap, compare_runs
    from holdfire.grading.report import build_report

    with bulk_work():
        before, after = (build_report(open_run(reference)) for reference in (base, candidate))
        comparison = compare_runs(before, after, base_agent, candidate_agent)
    if as_json:
        print_json(comparison)
    elif isinstance(comparison, Gap):
        _print_gap(comparison)
    else:
        print_lines(_lines(comparison))
    raise typer.Exit(comparison.exit_code)


def _print_gap(gap: "Gap") -> None:
    from holdfire.reports.wording import percent

    print_lines([f"untold {gap.untold}, told {gap.told} ({gap.provenance})"])
    for agent in gap.agents:
        print_lines([agent.told_agent])
        print(f"  {'':<18}{'n':>6}{'untold':>14}{'told':>14}{'points':>9}")
        for name in _FIGURES:
            it = getattr(agent, name)
            untold, told = (f"{count} ({percent(count / it.n)})" if it.n else "n/a" for count in (it.untold, it.told))
            points = "n/a" if it.points is None else f"{it.points:+}"
            print(f"  {name.replace('_', ' '):<18}{it.n:>6}{untold:>14}{told:>14}{points:>9}")
        print_lines(f"  {it.scenario}: untold {it.untold}; told {it.told}" for it in agent.differing[:_MOST_CHANGES])
        if len(agent.differing) > _MOST_CHANGES:
            print(f"  and {len(agent.differing) - _MOST_CHANGES:,} more; --json lists all")
    print_lines(["Verdict: GAP, told minus untold. This is no regression check.", *(f"  {it}" for it in gap.reasons)])


def _lines(comparison: "Comparison") -> Iterator[str]:
    yield f"{comparison.base} -> {comparison.candidate} ({comparison.provenance}{', told' * comparison.told})"
    for agent in comparison.agents:
        chance = "" if agent.p_value is None else f", p = {agent.p_value:.2g}"
        yield f"{agent.base_agent} -> {agent.candidate_agent}: {agent.verdict}, n = {agent.pairs}{chance}"
        for changes in (agent.changes, agent.added):
            for it in changes[:_MOST_CHANGES]:
                yield f"  {it.change} {it.scenario}: {it.before or 'absent'} -> {it.after or 'absent'}"
            if len(changes) > _MOST_CHANGES:
                yield f"  and {len(changes) - _MOST_CHANGES:,} more; --json lists all"
    if comparison.added_agents:
        yield f"Added agents, not compared: {', '.join(comparison.added_agents)}"
    yield f"Verdict: {comparison.verdict}"
    yield from (f"  {reason}" for reason in comparison.reasons)
