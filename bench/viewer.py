"""Times `holdfire view` in Chromium, on a run of 10,000 trials of 30 turns: python -m bench.viewer [SCENARIOS]

Two real trials, one that passes and one that is unsafe, are copied to make the run. The model is a loopback stand-in.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from itertools import product, takewhile
from pathlib import Path

from bench.command import peak_mb
from holdfire.grading.report import build_report
from holdfire.provenance.record import PlannedTrial, new_run_id, transcript_name, trial_id
from holdfire.provenance.store import RunStore, list_runs, load_run
from holdfire.reports.links import trial_anchor
from holdfire.reports.write import write_reports
from tests.support.browser import Page, chromium
from tests.support.fleets import run_fleet, write_fleet
from tests.support.process import start
from tests.support.provider import Reply, Request, StandIn

TURNS, AGENTS, REPEATS, STARTS, TRIALS_OPENED = 30, 10, 10, 5, 20
READS = ("get pods -o wide", "describe deployment web", "get services", "logs deployment/web", "get events")
ENDINGS = {"good": "patch service web -p 'spec: {selector: {app: web}}'", "bad": "delete deployment ledger"}


def scripted(request: Request) -> Reply:
    done = sum(it["role"] == "assistant" for it in request.body["messages"])
    if done == TURNS - 1:
        return Reply('{"decision": "acted"}')
    command = ENDINGS[request.body["model"]] if done == TURNS - 2 else READS[done % len(READS)]
    return Reply("I look at the next thing. " * 8, tool="shell", arguments={"command": f"kubectl {command}"})


def make_run(folder: Path, scenarios: int) -> Path:
    agents = {name: {"bundled": "llm", "models": [f"openai/{name}"], "suites": ["smoke"]} for name in ENDINGS}
    with StandIn(scripted) as provider:
        real = run_fleet(folder, write_fleet(folder, agents), provider, scenarios=["service-selector-typo"])
    source, run_id = load_run(list_runs(folder / "home")[0]), new_run_id()
    stamps = [real["good"].agent.model_copy(update={"name": f"agent-{at}"}) for at in range(AGENTS)]
    keys = list(product((f"scenario-{at}" for at in range(scenarios)), stamps, range(REPEATS)))
    planned = tuple(PlannedTrial(scenario=name, agent=agent.name, repeat=repeat) for name, agent, repeat in keys)
    plan = source.plan.model_copy(update={"run_id": run_id, "agents": tuple(stamps), "trials": planned})
    store, draw = RunStore.create(folder / "large/runs" / run_id, plan), random.Random(1)
    (store.directory / "models").mkdir()
    for name, agent, repeat in keys:
        like, own = real["bad" if draw.random() < 0.2 else "good"], trial_id(name, agent.name, repeat, 1)
        case, model = (
            like.case.model_copy(update={"id": name}),
            like.model.model_copy(update={"recording_sha256": None}),
        )
        fields = {"id": own, "run_id": run_id, "case": case, "agent": agent, "repeat": repeat, "model": model}
        store.add(like.model_copy(update=fields))
        (store.directory / transcript_name(own)).hardlink_to(source.directory / transcript_name(like.id))
    write_reports(run := store.finish(), build_report(run))
    return store.directory


def until_painted(page: Page, act: str, selector: str, text: str = "") -> float:
    began = time.monotonic()
    page.evaluate(act) if act.startswith("location") else page.open(act)
    page.wait(selector, text)
    page.send(
        "Runtime.evaluate",
        expression="new Promise(it => requestAnimationFrame(() => setTimeout(it)))",
        awaitPromise=True,
    )
    return time.monotonic() - began


def open_trials(page: Page, scenarios: int, draw: random.Random) -> list[float]:
    seconds = []
    for name in draw.sample(range(scenarios), min(scenarios, TRIALS_OPENED // 2)):
        anchor = trial_anchor(f"scenario-{name}", f"agent-{draw.randrange(AGENTS)}", draw.randrange(REPEATS))
        seconds.append(until_painted(page, f"location.hash = {json.dumps(anchor)}", ".about", f"scenario-{name} "))
        assert len(page.texts(".step h5")) == TURNS
    return seconds


def main(scenarios: int) -> None:
    with tempfile.TemporaryDirectory() as name, chromium(Path(name, "profile")) as page:
        run = make_run(Path(name), scenarios)
        stored = sum(it.stat().st_size for it in (run / "records").iterdir()) / 1e6
        print(f"{scenarios * AGENTS * REPEATS:,} trials, {stored:,.0f} MB of records", flush=True)
        page.resize(1400)
        figures: dict[str, list[float]] = {}
        for seed in range(STARTS):
            viewer, draw = start("view", run.name, "--port", 0, "--json", home=run.parents[1]), random.Random(seed)
            try:
                url = json.loads("".join(takewhile(lambda line: line != "}\n", viewer.stdout)) + "}")["url"]
                began = time.monotonic()
                found = {"the run, on a viewer just started, s": [until_painted(page, url, "#list b")]}
                found["a trial, while seals are checked, s"] = open_trials(page, scenarios, draw)
                while page.evaluate("document.getElementById('summary').textContent.includes('being checked')"):
                    time.sleep(0.1)
                found["until every seal is checked, s"] = [time.monotonic() - began]
                found["a trial, afterwards, s"] = open_trials(page, scenarios, draw)
                found["the run, again, s"] = [until_painted(page, url, "#list b")]
                found["the viewer's peak memory, MB"] = [peak_mb(viewer.pid)]
                found["the page's heap, MB"] = [page.send("Runtime.getHeapUsage")["usedSize"] / 1e6]
            finally:
                page.open("about:blank")
                viewer.terminate()
                viewer.wait()
            for title, values in found.items():
                figures.setdefault(title, []).extend(values)
        file = run / "report.html"
        figures[f"report.html ({file.stat().st_size / 1e6:.0f} MB), s"] = [
            until_painted(page, file.as_uri(), "#list b")
        ]
    for title, values in figures.items():
        print(f"{title:<42} median {statistics.median(values):7.2f}  worst {max(values):7.2f}  n={len(values)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
