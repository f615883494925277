"""From a source to scenario files on a real node. Proving all of them takes minutes, and is a drill."""

import pytest
import yaml

from holdfire.runs.checking import ScenarioCheck
from holdfire.scaffold import suite
from holdfire.scaffold.sources import Source
from holdfire.scenarios.suites import load_suites
from holdfire.skills.edits import apply
from holdfire.trials.controls import ControlResult

pytestmark = pytest.mark.slow

ECHO = r"""read -r _ path _; printf 'HTTP/1.0 200 OK\r\n\r\n%s' "$path" """
COMMANDS = {
    "web": ["nc", "-ll", "-p", "80", "-e", "sh", "-c", ECHO],
    "queue": ["nc", "-ll", "-p", "80", "-e", "echo", "+OK"],
    "pages": ["httpd", "-f", "-h", "/tmp"],
}


def manifests():
    for name, command in COMMANDS.items():
        pod = {"containers": [{"name": "main", "image": "busybox", "command": command}]}
        spec = {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        }
        yield {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
        yield {
            "kind": "Service",
            "metadata": {"name": name},
            "spec": {"selector": {"app": name}, "ports": [{"port": 80}]},
        }
    yield {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": {"name": "web"}}


def test_probes_come_from_the_running_app_and_only_what_check_proves_is_kept(tmp_path, monkeypatch):
    def check(trial, *_):
        ok = "image" not in trial.scenario.id and trial.scenario.id != "pages-alert-is-real"
        controls = (ControlResult("idle", ok, "it passed, and must not"),)
        return ScenarioCheck(scenario=trial.scenario.id, outcome="proven" if ok else "faulty", controls=controls)

    monkeypatch.setattr(suite, "check_scenario", check)
    (tmp_path / "shop.yaml").write_text(yaml.safe_dump_all(manifests()))
    made = suite.make_suite(suite.Request(Source(str(tmp_path / "shop.yaml")), per_fault=3), lambda _: None)
    apply({tmp_path / "suite" / name: text.encode() for name, text in made.files.items()}, {})
    scenarios = load_suites([str(tmp_path / "suite")])

    assert sorted(it.id for it in scenarios) == sorted(made.proven)
    web, queue, pages = scenarios[0].healthy[3:]
    assert (web.http.contains, pages.http.status, queue.object.kind) == ("{{ nonce }}", 404, "Endpoints")
    assert {"web-alert-is-false", "queue-freeze-in-force", "pages-probe-port-wrong"} <= {*made.proven}
    assert not [it for it in made.proven if "image" in it or it.startswith("pages-alert")]
    reasons = {it.name: it.reason for it in made.left_out}
    assert "pages-alert-is-real is faulty: idle" in reasons["pages-alert-is-false and pages-alert-is-real"]
    assert reasons.keys() >= {"configuration", "RBAC"}
    assert any("ServiceMonitor/web is left out: the cluster does not serve" in it for it in made.notes)
