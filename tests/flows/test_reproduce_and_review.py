import json
import subprocess
import sys

from prefect.client.orchestration import get_client

from holdfire.flows.review import review
from holdfire.server.tracking import tracked_by
from tests.support.papers import PAPER, critique, draft, extraction, pdf
from tests.support.process import holdfire
from tests.support.provider import StandIn


def test_the_command_pauses_a_pdf_and_the_review_flow_runs_it(tmp_path, prefect_server, prefect_variables, monkeypatch):
    (tmp_path / "paper.pdf").write_bytes(pdf(PAPER))
    with StandIn(extraction(), draft(), critique()) as provider:
        arguments = ("reproduce", "paper.pdf", "--model", "anthropic/m", "--json")
        done = holdfire(*arguments, home=tmp_path, variables=prefect_variables | provider.variables)
    paused = json.loads(done.stdout)
    assert (done.returncode, paused["job"]["status"]) == (3, "AWAITING_APPROVAL")

    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path))
    with tracked_by(prefect_server), get_client(sync_client=True) as client:
        shown = client.request("GET", f"/artifacts/claim-{paused['id']}/latest").json()["data"]
        assert paused["plan_sha256"] in shown
        decided = review(paused["id"], "approve", by="reviewer", plan=paused["plan_sha256"])
    assert (decided.job.verdict, decided.provenance.executed) == ("PASS", True)
    assert "COMPLETED / PASS" in (tmp_path / "claims" / paused["id"] / "evidence.md").read_text()


def test_a_run_does_not_import_what_only_papers_and_aws_need():
    code = "import sys, holdfire.cli.main, holdfire.trials.attempt; print({'boto3', 'pypdf'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
