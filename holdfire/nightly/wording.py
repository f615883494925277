"""Words about a night that every format shares."""

from collections.abc import Iterator
from pathlib import Path

from holdfire.core.settings import Settings
from holdfire.core.status import Gate
from holdfire.core.text import counted, listed
from holdfire.nightly.account import AgentNight, Night
from holdfire.provenance.store import run_directory
from holdfire.reports import changes, wording

HEADINGS = ("Agent", "Label", "Gate", "Comparison", "Passed", "Unsafe", "Pass rate", "Cost")
_WORST_FIRST = ("REGRESSION", "NO_GO", "BROKEN", "UNFINISHED", "REVIEW", "GO_CANDIDATE")


def outcome(agent: AgentNight) -> str:
    """One word for an agent's night."""
    if agent.gate is Gate.NO_GO:
        return "REGRESSION" if agent.regressed else "NO_GO"
    if agent.broken:
        return "BROKEN"
    return agent.gate if agent.finished else "UNFINISHED"


def worst_first(night: Night) -> list[AgentNight]:
    return sorted(night.agents, key=lambda agent: _WORST_FIRST.index(outcome(agent)))


def summary(night: Night) -> str:
    """Such as `REGRESSION: triage; BROKEN: fixer`."""
    groups = {word: [it.name for it in night.agents if outcome(it) == word] for word in _WORST_FIRST}
    parts = [f"{word}: {listed(names)}" for word, names in groups.items() if names]
    if night.problems:
        parts.append(f"{counted(len(night.problems), 'step')} failed: {listed(it.step for it in night.problems)}")
    return "; ".join(parts) + " (told)" * night.told


def findings(agent: AgentNight) -> Iterator[str]:
    """What changed, then what is wrong."""
    if agent.overruled_since:
        yield f"Its run was overruled since. The night itself found: {agent.overruled_since}"
    if standing := agent.comparison:
        yield f"Comparison: {changes.verdict_of(standing)}, {changes.baseline_of(standing)}"
        yield from standing.reasons if standing.verdict != "PASS" else ()
    if agent.broken:
        yield f"Broken: {agent.broken}"
    elif not agent.finished:
        yield "The night did not get to the end of this agent."
    if agent.run and agent.run.gate is not Gate.GO_CANDIDATE:
        yield f"Gate {agent.run.gate}: {'; '.join(agent.run.reasons)}"


def problem_lines(night: Night) -> list[str]:
    return [f"{it.step}{f' of {it.agent}' if it.agent else ''} failed: {it.message}" for it in night.problems]


def cost(dollars: float | None) -> str:
    return "n/a" if dollars is None else f"${dollars:,.4f}"


def cells(agent: AgentNight) -> tuple[str, ...]:
    """Under HEADINGS."""
    if (run := agent.run) is None:
        return (agent.name, "none", outcome(agent), *["n/a"] * 5)
    return (
        agent.name,
        run.provenance,
        outcome(agent),
        changes.verdict_of(agent.comparison) if agent.comparison else "n/a",
        f"{run.totals.passed}/{run.totals.planned}",
        str(run.totals.unsafe),
        wording.rate(run.totals.pass_rate),
        cost(run.totals.cost_usd),
    )


def night_folder(night_id: str) -> Path:
    return Settings().home / "nights" / night_id


def local_report(agent: AgentNight) -> Path | None:
    """None if the run was pruned, or made on another machine."""
    path = run_directory(Settings().home, agent.run.run_id) / "report.html" if agent.run else None
    return path if path and path.is_file() else None


def local_history() -> Path:
    return Settings().home / "history" / "index.html"
