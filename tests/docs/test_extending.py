"""docs/extending.md, applied to a copy of Holdfire: each extension is one file and its registration."""

import json
import shutil
import sys

import pytest

from holdfire.provenance.store import list_runs, load_run
from tests.support.manual import ROOT, examples
from tests.support.process import finish, start
from tests.support.provider import KEY, StandIn
from tests.support.trials import write

pytestmark = pytest.mark.slow

AGENT = """
    kubectl scale deployment web --replicas 1
    curl -sS "$ACME_BASE_URL/chat/completions" -d '{"model": "m", "messages": []}' | jq -r '.choices[0].message.content'
"""
SCENARIO = """
    id: stopped
    app: shop
    prompt: Restore the shop.
    fault: [{patch: {kind: Deployment, name: web, merge: {spec: {replicas: 0}}}}]
    expect: {may_change: [Deployment/web]}
    assertions: [{type: quiet}, {type: contains, value: from acme}]
"""


def apply(diff, site):
    header, _, body = diff.partition("\n")
    path = site / header.removeprefix("--- ")
    for hunk in body.split("@@\n"):
        old, new = ("\n".join(line[1:] for line in hunk.splitlines() if line[0] != other) for other in "+-")
        assert path.read_text().count(old) == 1, f"{path.name} no longer has: {old}"
        path.write_text(path.read_text().replace(old, new))


def test_an_assertion_a_model_provider_an_option_and_a_cluster_provider(tmp_path, prefect_variables):
    site, home = tmp_path / "site", tmp_path / "home"
    shutil.copytree(ROOT / "holdfire", site / "holdfire")
    for example in (it for it in examples() if it.place.startswith("docs/extending.md")):
        if example.language == "diff":
            apply(example.text, site)
        else:
            (site / example.text.splitlines()[0].removeprefix("# ")).write_text(example.text)
    arguments = [write(home, "s.yaml", SCENARIO), "--agent", write(home, "mine.sh", AGENT), "--model", "acme/m"]
    with StandIn("from acme") as acme:
        variables = {"PYTHONPATH": str(site), "ACME_BASE_URL": f"{acme.url}/v1", "ACME_API_KEY": KEY}
        command = ["-c", "from holdfire.cli.main import main; main()", "run", *arguments, "--fresh-nodes", "--json"]
        ran = finish(start(*command, program=sys.executable, home=home, variables=variables | prefect_variables))
    assert ran.returncode == 0, ran.stderr + ran.stdout
    (trial,) = json.loads(ran.stdout)["trials"]
    assert {it["type"]: it["status"] for it in trial["assertions"]}["quiet"] == "pass"
    run = load_run(list_runs(home)[0])
    assert "Each trial had a node of its own." in run.plan.notes
    assert (run.plan.inputs.request["fresh_nodes"], run.records[0].observation.input_tokens) == (True, 11)
