"""`holdfire up`, and its Prefect API."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from holdfire.server.state import ServerState
from tests.support.process import finish, holdfire, start, wait_for

ENDED = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


class Up:
    def __init__(self, home, variables):
        self.home, self.options = home, {"home": home, "variables": variables}
        result = self.holdfire("up", "--json")
        assert result.returncode == 0, result.stderr
        self.printed = json.loads(result.stdout)
        self.url, auth = self.printed["url"], tuple(self.printed["password"].split(":"))
        self.api = httpx.Client(base_url=f"{self.url}/api", auth=auth, trust_env=False, timeout=120)

    def holdfire(self, *arguments):
        return holdfire(*arguments, **self.options)

    def python(self, code):
        variables = {
            **self.options["variables"],
            **self.printed["variables"],
            "PREFECT_HOME": str(self.home / "client"),
        }
        result = finish(start("-c", code, program=sys.executable, home=self.home, variables=variables))
        assert result.returncode == 0, result.stderr

    def log_in(self, page):
        page.open(f"{self.url}/v2/runs")
        field = "document.querySelector('input[type=password]')"
        wait_for(lambda: page.evaluate(f"{field} !== null"))
        page.evaluate(f"{field}.focus()")
        page.send("Input.insertText", text=self.printed["password"])
        page.click("button[type=submit]")
        wait_for(lambda: "login" not in page.evaluate("location.pathname"))

    def send(self, method, path, body=None):
        """Prefect answers 503 while SQLite is locked, and its own client tries again too."""
        reply = wait_for(lambda: (it := self.api.request(method, path, json=body)).status_code != 503 and it)
        return reply.raise_for_status()

    def get(self, path):
        return self.send("GET", path).json()

    def post(self, path, body=None):
        return self.send("POST", path, {} if body is None else body).json()

    def deployment(self, name):
        return self.get(f"/deployments/name/{name}/{name}")

    def start(self, name, **parameters):
        return self.post(f"/deployments/{self.deployment(name)['id']}/create_flow_run", {"parameters": parameters})[
            "id"
        ]

    def schedule_once(self, name):
        """Returns the flow run that the server's scheduler makes of it."""
        deployment, when = self.deployment(name)["id"], datetime.now(UTC) + timedelta(seconds=12)
        cron = f"{when.minute} {when.hour} {when.day} {when.month} * {when.second}"
        slug = f"at-{when:%H%M%S}"
        self.post(f"/deployments/{deployment}/schedules", [{"schedule": {"cron": cron}, "slug": slug}])
        self.send("PATCH", f"/deployments/{deployment}", {"description": slug})
        query = {"flow_runs": {"expected_start_time": {"after_": f"{when:%FT%T}Z", "before_": when.isoformat()}}}
        (flow_run,) = wait_for(lambda: self.post("/flow_runs/filter", query))
        assert flow_run["auto_scheduled"]
        return flow_run["id"]

    def ended(self, flow_run):
        return wait_for(lambda: (found := self.get(f"/flow_runs/{flow_run}"))["state_type"] in ENDED and found)

    def of(self, things, flow_run):
        return self.post(f"/{things}/filter", {"flow_runs": {"id": {"any_": [flow_run]}}})

    def subflows(self, flow_run):
        return self.post("/flow_runs/filter", {"flow_runs": {"parent_flow_run_id": {"any_": [flow_run]}}})

    def child(self, module):
        """The id of the supervisor's child that runs it."""
        supervisor = ServerState.read(self.home).owner.split("/")[2]
        children = " ".join(path.read_text() for path in Path("/proc", supervisor, "task").glob("*/children")).split()
        return next((int(it) for it in children if module.encode() in Path("/proc", it, "cmdline").read_bytes()), None)
