"""What runs and nights show in the Prefect UI. None of it may cost them anything if the server is away."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import (
    create_link_artifact,
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)

from holdfire.core.logs import best_effort
from holdfire.core.settings import Settings
from holdfire.core.text import counted, listed, shortened
from holdfire.grading.report import Report
from holdfire.grading.standing import Standing
from holdfire.nightly import wording as words
from holdfire.nightly.account import Night
from holdfire.nightly.report import render_night_markdown
from holdfire.provenance.flow_runs import note_flow_run
from holdfire.reports.links import link_to
from holdfire.reports.markdown import escaped
from holdfire.runs.active import ActiveRun
from holdfire.runs.costs import spent_so_far
from holdfire.server import pages
from holdfire.server.flow_startup import is_cancelled, resume_if_killed, this_flow_run
from holdfire.trials.trial import Trial

_UPDATE_SECONDS = 3
_LONGEST_NAME = 60


def name_of(run: ActiveRun) -> str:
    """The fullest that leaves room for the label's tag beside it."""
    resolved = run.resolved
    scenarios, suites = [it.id for it in resolved.scenarios], listed(map(_short, resolved.suites), 3)
    agents = listed((agent.name for agent in resolved.agents), 3)
    names = [f"{listed(scenarios)} / {agents}"] * (len(scenarios) <= 2) + [f"{suites} / {agents}"]
    briefly = counted(len(resolved.agents), "agent") if len(resolved.agents) > 1 else agents
    briefest = " / ".join(shortened(part, _LONGEST_NAME // 2 - 1) for part in (suites, briefly))
    return f"{next((name for name in names if len(name) <= _LONGEST_NAME), briefest)} ({run.run_id})"


def tags_of(run: ActiveRun, trials: Sequence[Trial]) -> list[str]:
    suites = {f"suite:{_short(trial.suite)}" for trial in trials if trial.suite}
    form = ["told"] * run.resolved.request.told
    return [run.label.value, *form, *sorted(suites), *sorted({f"agent:{trial.agent.name}" for trial in trials})]


@contextmanager
def watched(run: ActiveRun) -> Iterator[None]:
    """Names the flow run, shows its progress, and stops it if someone cancels it in the UI."""
    with best_effort("note which run the flow run made"):
        note_flow_run(Settings().home, str(this_flow_run()[1].id), run.run_id)
    ended = threading.Event()
    watcher = threading.Thread(target=copy_context().run, args=(_watch, run, ended), name="ui", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join(timeout=_UPDATE_SECONDS if run.stop.requested else 30)


def show_report(run: ActiveRun, report: Report, outcome: str, standing: Standing | None) -> None:
    """`outcome` leads the gate's artifact: the name of the flow run's last state, unless it was interrupted."""
    key = f"run-{report.run_id}"
    with best_effort("show the report in Prefect"):
        _log_commands(pages.next_commands(run, report))
        gate = pages.gate_page(run, report, outcome, standing)
        show_markdown(gate, f"{key}-gate", f"{outcome} ({report.provenance})")
        show_markdown(pages.trials_page(run, report), f"{key}-trials", "Trials, the worst first")
        link = pages.report_link(run)
        create_link_artifact(link, link_text="report.html", key=f"{key}-report", description="The report")


def show_night(night: Night) -> None:
    """The keys are the same each night, so the UI lists each artifact's earlier nights."""
    headline, commands = f"{night.gate}. {words.summary(night)}", pages.night_commands(night)
    _log_commands(commands)
    show_markdown([*render_night_markdown(night), *pages.commands_section(commands)], "nightly-report", headline)
    show_markdown(pages.agents_page(night), "nightly-agents", headline)
    if changed := list(pages.changes_page(night)):
        show_markdown(changed, "nightly-changes", "What changed since each baseline")
    if words.local_history().exists():
        create_link_artifact(link_to(words.local_history()), "History", key="nightly-history")


def show_markdown(pieces: Iterable[str], key: str, description: str) -> None:
    about = pages.for_the_ui(escaped(description))
    create_markdown_artifact(pages.for_the_ui("".join(pieces)), key=key, description=about)


def tag(labels: Iterable[str], others: Iterable[str]) -> None:
    """Adds to the flow run's tags. The UI shows only the first few, so the labels lead."""
    client, flow_run = this_flow_run()
    client.update_flow_run(flow_run.id, tags=list(dict.fromkeys([*labels, *others, *sorted(flow_run.tags)])))


def _log_commands(commands: dict[str, str]) -> None:
    if commands:
        get_run_logger().info("%s", "\n".join(f"{purpose}: {command}" for purpose, command in commands.items()))


def _watch(run: ActiveRun, ended: threading.Event) -> None:
    client, flow_run = this_flow_run()
    artifact, shown = None, None
    while True:
        is_last = ended.is_set()
        with best_effort("show progress in Prefect"):
            # Rounded down, since the UI rounds to a whole number and would show 100% with trials to go.
            done, spent = int(100 * run.share_done), spent_so_far(run.ledger)
            about = ". ".join(filter(None, [f"Trials of run {run.run_id}", spent, run.resolved.cost_ceiling]))
            if artifact is None:
                client.update_flow_run(flow_run.id, name=name_of(run))
                tag([run.label.value], tags_of(run, run.resolved.trials))
                resume_if_killed(run.how_to_resume)
                artifact = create_progress_artifact(done, description=about)
            elif (done, spent) != shown:
                update_progress_artifact(artifact, done, about)  # type: ignore[arg-type]
            shown = done, spent
        if is_last:
            return
        if is_cancelled():
            run.stop.request()
        ended.wait(_UPDATE_SECONDS)


def _short(suite: str) -> str:
    return Path(suite).name or suite
