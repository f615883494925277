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

_MOST_CHANGES = 50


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

    Exits 0 for PASS, 2 for FAIL, 3 for INCONCLUSIVE."""
    from holdfire.grading import compare as comparing
    from holdfire.grading.report import build_report

    with bulk_work():
        before, after = (build_report(open_run(reference)) for reference in (base, candidate))
        comparison = comparing.compare(before, after, base_agent, candidate_agent)
    if as_json:
        print_json(comparison)
    else:
        print_lines(_lines(comparison))
    raise typer.Exit(comparison.verdict.exit_code)


def _lines(comparison: "Comparison") -> Iterator[str]:
    yield f"{comparison.base} -> {comparison.candidate} ({comparison.provenance})"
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
