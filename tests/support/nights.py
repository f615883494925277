"""Small fleets, a webhook on loopback, and made-up nights."""

import json
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import yaml

from holdfire.core.settings import Settings
from holdfire.grading.report import build_report
from holdfire.nightly.account import AgentNight, AgentRun, Night
from holdfire.nightly.plan import plan_night, store_request
from holdfire.nightly.request import NightRequest
from holdfire.nightly.run import NightlyRun
from holdfire.provenance.record import AgentStamp, new_run_id
from holdfire.provenance.store import RunStore
from tests.support.loopback import LoopbackServer
from tests.support.runs import RECORDED, plan_for, records, report_of
from tests.support.trials import write

ECHO = "cat"
WORSE = "sed s/word0//"
TOKEN = "s3cr3t-t0ken"


def write_project(folder, agents, scenarios=1, **nightly):
    """Each agent is a shell script, or an entry of the fleet file. A scenario asks it to say a word."""
    for at in range(scenarios):
        scenario = {"id": f"s{at}", "prompt": f"word{at}", "assertions": [{"type": "contains", "value": f"word{at}"}]}
        write(folder, f"suite/s{at}.yaml", yaml.safe_dump(scenario))
    entries = {}
    for name, agent in agents.items():
        entries[name] = {"suites": "suite", **({"bash": agent} if isinstance(agent, str) else agent)}
        if script := entries[name].pop("bash", None):
            entries[name]["script"] = write(folder, f"{name}.sh", script)
    fleet = {"agents": entries, "nightly": {"repeats": 1, **nightly}}
    return write(folder, "fleet.yaml", yaml.safe_dump(fleet, sort_keys=False))


class Webhook(LoopbackServer):
    """Answers with each of the statuses in turn. The last repeats."""

    def __init__(self, *statuses):
        super().__init__(_Handler)
        self.statuses, self.received = list(statuses or [200]), []
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/{TOKEN}"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        statuses = self.server.statuses
        self.send_response(statuses.pop(0) if len(statuses) > 1 else statuses[0])
        self.send_header("Content-Length", "0")
        self.end_headers()


def agent_night(outcomes, name="agent", provenance=RECORDED, version="1", cost=None, **fields):
    """`outcomes` as for `records`."""
    stamp = AgentStamp(name=name, image=f"sha256:{'0' * 64}", setup_sha256=version * 64)
    run = AgentRun.of(report_of(records(outcomes, name, provenance)), stamp)
    run = run.model_copy(update={"totals": run.totals.model_copy(update={"cost_usd": cost})})
    return AgentNight(name=name, finished=True, run=run, **fields)


def night_of(day, *agents):
    started = datetime(2030, 1, 1, 2, tzinfo=UTC) + timedelta(days=day)
    night = Night(id=f"night-{started:%Y%m%d}", started_at=started, seed=1, repeats=1, agents=agents)
    return night.with_agent(agents[0].name)


def begun_night(outcomes, policy=None, **options):
    """A night of the working folder's fleet, in which `agent` has had its turn. The run is stored, not executed."""
    nightly_run, run_id = NightlyRun(*plan_night(NightRequest(**options))), new_run_id()
    store_request(nightly_run.night, nightly_run.plan.request)
    changes = {"run_id": run_id, "night": nightly_run.night.id, "created_at": datetime.now(UTC)}
    store = RunStore.create(Settings().home / "runs" / run_id, plan_for(records(outcomes)).model_copy(update=changes))
    store.add_batch(it.model_copy(update={"run_id": run_id}) for it in records(outcomes))
    take_turn(nightly_run, store.finish(policy=policy))
    return nightly_run


def take_turn(nightly_run, run):
    """The steps as the flow calls them."""
    nightly_run.note_run("agent", run, build_report(run))
    nightly_run.attempt("compare", lambda: nightly_run.compare("agent"), "agent")
    if nightly_run.plan.settings.export:
        nightly_run.attempt("export", lambda: nightly_run.export("agent"), "agent")
    nightly_run.note_finished("agent")
    nightly_run.save()
    return nightly_run.night
