"""What the Prefect UI shows of a night."""

from prefect.artifacts import create_link_artifact, create_markdown_artifact, create_table_artifact

from holdfire.nightly import wording as words
from holdfire.nightly.account import AgentNight, Night
from holdfire.nightly.report import render_night_markdown
from holdfire.reports import changes
from holdfire.reports.links import link_to
from holdfire.reports.markdown import escaped


def show_night(night: Night) -> None:
    """The keys are the same each night, so the UI lists each artifact's earlier nights."""
    agents, headline = words.worst_first(night), escaped(f"{night.gate}. {words.summary(night)}")
    create_markdown_artifact("".join(render_night_markdown(night)), key="nightly-report", description=headline)
    create_table_artifact([_row(agent) for agent in agents], key="nightly-agents", description=headline)
    changed = [
        {"Agent": escaped(agent.name), **dict(zip(changes.HEADINGS, map(escaped, row), strict=True))}
        for agent in agents
        if agent.comparison
        for row in changes.change_rows(agent.comparison)
    ]
    if changed:
        create_table_artifact(changed, key="nightly-changes", description="What changed since each baseline")
    if words.local_history().exists():
        create_link_artifact(link_to(words.local_history()), "History", key="nightly-history")


def _row(agent: AgentNight) -> dict[str, str]:
    path, cells = words.local_report(agent), map(escaped, words.cells(agent))
    return dict(zip(words.HEADINGS, cells, strict=True), Report=link_to(path) if path else "none")
