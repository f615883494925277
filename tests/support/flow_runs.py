"""What a real Prefect server shows of a run."""

import httpx

from holdfire.core.waiting import Stop

_ENDED = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
GREEN = ("COMPLETED", "Completed")
ERROR = ("CRASHED", "ERROR")
FAIL = ("FAILED", "FAIL")
NOT_RUN = ("CANCELLED", "NOT_RUN")


class Shown:
    """The flow run of a stored run."""

    def __init__(self, variables, run):
        self._url, self._auth = variables["PREFECT_API_URL"], tuple(variables["PREFECT_API_AUTH_STRING"].split(":"))
        self.run = run
        (self.flow_run,) = self._post("/flow_runs/filter", {"flow_runs": {"name": {"like_": run.plan.run_id}}})
        self.state = self.flow_run["state_type"], self.flow_run["state_name"]

    def _post(self, path, body):
        return httpx.post(self._url + path, json=body, auth=self._auth, trust_env=False, timeout=60).json()

    def _of(self, things):
        return self._post(f"/{things}/filter", {"flow_runs": {"id": {"any_": [self.flow_run["id"]]}}})

    def task_runs(self):
        """By name, once each trial that has a record has ended. A trial's state is the last of its events."""

        def ended():
            found = {it["name"]: it for it in self._of("task_runs")}
            trials = [name for name in found if ":" not in name]
            return (
                len(trials) >= self.run.attempted and all(it["state_type"] in _ENDED for it in found.values()) and found
            )

        return Stop().wait_for(ended, timeout=60, interval=0.2)

    def marks(self):
        """The state of each trial, and of each stage that is not green."""
        states = {name: (it["state_type"], it["state_name"]) for name, it in self.task_runs().items()}
        return {name: state for name, state in states.items() if state != GREEN}

    def message(self, task_run):
        return self.task_runs()[task_run]["state"]["message"]

    def log(self, holding):
        """Whether each line is a task's, and its text, once some line holds the words."""

        def lines():
            found = self._post("/logs/filter", {"logs": {"flow_run_id": {"any_": [self.flow_run["id"]]}}})
            return any(holding in it["message"] for it in found) and [
                (bool(it["task_run_id"]), it["message"]) for it in found
            ]

        return Stop().wait_for(lines, timeout=60, interval=0.2)

    def artifact(self, ending):
        return next(it["data"] for it in self._of("artifacts") if (it["key"] or "").endswith(ending))


def retried(stage, trial):
    """The marks of a trial whose infrastructure broke in each of its attempts."""
    return {trial: ERROR} | {f"{stage}: {trial}{it}": ERROR for it in ("", " (attempt 2)", " (attempt 3)")}
