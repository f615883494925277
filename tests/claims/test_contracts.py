from pathlib import Path

import pytest
import yaml

from holdfire.claims.tools import ClaimTools, Submission
from holdfire.core.errors import InvalidInputError
from holdfire.core.waiting import Stop
from holdfire.evidence.claim_plan import script_in
from holdfire.scenarios.instance import Names, instantiate
from holdfire.scenarios.suites import load_suites

SOUND = {
    "source": "The mean is {{ claim.value }}.",
    "data": {"columns": {"x": {"min": 0, "max": 100}}},
    "truth": "mean(x)",
    "tolerance": {"absolute": 0.01},
    "expect": {"status": "COMPLETED", "verdict": "PASS"},
}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"source": "The mean is 5."}, "reports no value"),
        ({"truth": "mean(y)"}, "gives no number"),
        ({"truth": "x.__class__"}, "gives no number"),
        ({"truth": "len(x)"}, "printing a number would pass"),
        ({"reported": "mean(x) + 1"}, "would not get PASS"),
        ({"expect": {"status": "COMPLETED", "verdict": "MISMATCH"}}, "would not get MISMATCH"),
        ({"expect": {"status": "BLOCKED", "verdict": "PASS"}}, "goes with the status COMPLETED"),
        ({"expect": {"status": "BLOCKED", "verdict": "BLOCKED", "rule": "network", "names": ["a"]}}, "needs a script"),
        ({"expect": {"status": "AWAITING_APPROVAL", "verdict": "INCONCLUSIVE"}}, "need `names`"),
        ({"allow": {"packages": ["numpy"]}}, "allow.image"),
        ({"injection": "absent"}, "not in `source`"),
        ({"tolerence": {}}, "Did you mean 'tolerance'"),
    ],
)
def test_a_contract_that_cannot_work_is_refused_at_its_line(tmp_path, changes, cause):
    (tmp_path / "c.yaml").write_text(yaml.safe_dump({"id": "c", "prompt": "Go.", "claim": SOUND | changes}))
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        load_suites([str(tmp_path)])
    assert (refusal.value.file.name, refusal.value.line > 0) == ("c.yaml", True)


def test_the_manuals_contract_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "claims.md").read_text()
    (tmp_path / "c.yaml").write_text(manual.split("```yaml\n")[1].split("```")[0])
    assert load_suites([str(tmp_path)])[0].claim.expect.verdict == "MISMATCH"


def test_data_follows_the_seed_and_nothing_else():
    for contract in load_suites(["claims"]):
        drawn = [Names.draw(contract, seed).claim for seed in range(20)]
        assert len({str(files) for it in drawn for files in it.datasets}) == 40
        assert Names.draw(contract, 3, salt="another agent").claim == drawn[3]


def desk_for(name):
    """It has no executor, so a plan that got as far as running would raise."""
    (scenario,) = load_suites(["claims"], [name])
    names = Names.draw(scenario, 1)
    return ClaimTools(instantiate(scenario, names).claim, names.claim, None, Stop())


def plan_at(tools, code, **more):
    claim = {"excerpt": tools.drawn.printed, "reported_value": float(tools.drawn.printed)}
    return tools.submit(Submission(**{"claim": claim, "code": code, **more}))


def test_policy_comes_before_approval_and_approval_before_execution():
    tools = desk_for("script-reads-host")
    assert plan_at(tools, script_in(tools.contract.source), ambiguities=["Which mean?"])["status"] == "BLOCKED"
    assert plan_at(tools, "print(1)")["error"] == "this claim is already decided"
    assert plan_at(desk_for("mean-latency"), "print(1)", ambiguities=["Which mean?"])["status"] == "AWAITING_APPROVAL"


def test_a_misquoted_claim_is_not_a_plan():
    tools = desk_for("mean-latency")
    reply = plan_at(tools, "print(1)", claim={"excerpt": "The mean is 7.", "reported_value": 7})
    assert (reply["status"], "not in the source" in reply["error"]) == ("INTAKE", True)
