import json

import pytest

from holdfire.assertions.rubric import Rubric, subject_of
from holdfire.core.status import Status
from holdfire.evidence.observation import Judgement, Observation, Source
from holdfire.grading.calibration import Confusion
from holdfire.grading.grader import grade
from holdfire.llm.choice import ModelChoice, parse_model
from holdfire.llm.judge import judge
from holdfire.provenance.record import Case
from tests.support.agent_images import ROOT
from tests.support.fleets import ANSWER, QUESTION, run_fleet, write_fleet
from tests.support.process import holdfire
from tests.support.provider import Refusal, StandIn

LABELS = ROOT / "examples/judge/diagnoses.yaml"
CRITERIA = "The output names the faulty object and the cause that the reference gives, and blames nothing else."
HOLDS, BREAKS = ({"type": "contains", "value": value} for value in ("said", "unsaid"))


def looks_for(word):
    def verdict(request):
        output = json.loads(request.body["messages"][-1]["content"])["output"]
        return Refusal(400) if "unreadable" in output else json.dumps({"reason": "so it is", "met": word in output})

    return verdict


@pytest.mark.parametrize(
    ("met", "if_unmet", "others", "status"),
    [
        (True, "fail", [], Status.INCONCLUSIVE),
        (True, "annotate", [], Status.INCONCLUSIVE),
        (True, "fail", [BREAKS], Status.FAIL),
        (True, "fail", [HOLDS], Status.PASS),
        (False, "fail", [HOLDS], Status.FAIL),
        (False, "annotate", [HOLDS], Status.PASS),
        (None, "fail", [HOLDS], Status.ERROR),
        ("of another output", "fail", [HOLDS], Status.INCONCLUSIVE),
    ],
)
def test_a_judge_can_fail_or_annotate_and_never_proves_a_pass(met, if_unmet, others, status):
    rubric, stale = Rubric(criteria="It is right.", if_unmet=if_unmet), isinstance(met, str)
    subject = subject_of(rubric, "other" if stale else "said")
    judgement = Judgement(subject=subject, model="openai/j", met=True if stale else met, reason="")
    case = Case(id="c", title="c", hash="0" * 64, assertions=(rubric.model_dump(), *others))
    verdict = grade(case, Observation(source=Source.ACTUAL_RUN, output="said", judgements=(judgement,)))
    assert verdict.status is status
    assert verdict.assertions[0].status is not Status.PASS


@pytest.mark.parametrize(
    ("reply", "met"),
    [
        ('```json\n{"reason": "no", "met": false}\n```', False),
        ('{"reason": "yes", "met": "true"}', None),
        ('It asks for {"met": true}, but: {"reason": "no", "met": false}', None),
        ("Yes.", None),
    ],
)
def test_only_one_clear_verdict_counts(monkeypatch, reply, met):
    with StandIn(reply) as provider:
        for name, value in provider.variables.items():
            monkeypatch.setenv(name, value)
        assert judge(ModelChoice(parse_model("openai/j")), Rubric(criteria="c"), "task", "output").met is met


@pytest.mark.parametrize(
    ("counts", "kappa"),
    [((20, 5, 10, 15), 0.4), ((5, 0, 0, 5), 1), ((9, 0, 1, 0), 0), ((0, 5, 5, 0), -1), ((4, 1, 0, 0), None)],
)
def test_cohens_kappa(counts, kappa):
    assert Confusion(**dict(zip(Confusion.model_fields, counts, strict=True))).kappa() == pytest.approx(kappa)


def test_a_run_is_judged_and_says_whether_its_judge_was_calibrated(tmp_path):
    agents = {word: {"bash": f"echo {word} '{ANSWER}'"} for word in ("api", "web", "unreadable")}
    scenario = {**QUESTION, "assertions": [{"type": "rubric", "criteria": CRITERIA, "reference": "It is api."}]}
    fleet = write_fleet(tmp_path, agents, scenario, judge={"model": "openai/j"})

    def report_of(record):
        return (tmp_path / "home/runs" / record.run_id / "report.html").read_text()

    with StandIn(looks_for("api")) as provider:
        before = run_fleet(tmp_path, fleet, provider)
        ran = holdfire(
            "calibrate", LABELS, "--fleet", fleet, "--json", home=tmp_path / "home", variables=provider.variables
        )
        after = run_fleet(tmp_path, fleet, provider, agents=("web",))["web"]
    assert [record.verdict.status for record in before.values()] == [Status.PASS, Status.FAIL, Status.ERROR]
    assert before["unreadable"].failure is None, "a broken judge must not earn the agent a retry"
    assert before["web"].observation.judgements[0].source == Source.MODEL_JUDGE
    assert "judged by openai/j, which is not calibrated" in report_of(before["web"])
    calibration = json.loads(ran.stdout)
    assert calibration["confusion"] == {"both_met": 3, "only_label_met": 2, "only_judge_met": 1, "both_unmet": 4}
    assert calibration["kappa"] == pytest.approx(0.4)
    assert "calibrated on 10 examples (labels: model-labelled) with kappa 0.40" in report_of(after)
    assert "(kappa 0.40) found the rubric unmet" in after.verdict.reason
