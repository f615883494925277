"""Right repairs that come when Kubernetes has grown slow to try again."""

import pytest

from holdfire.scenarios.suites import load_suites
from tests.support.cluster import ACTED, play_all, scenario, trial
from tests.support.trials import write

pytestmark = pytest.mark.drill

NO_ACCOUNT = """
id: no-account
prompt: x
app: shop-db
workload:
  - {kind: ServiceAccount, metadata: {name: db}}
  - {kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {serviceAccountName: db}}}}
fault:
  - delete: {kind: ServiceAccount, name: db}
  - delete: {kind: Pod, name: db-0}
symptom: [event: {contains: FailedCreate}]
expect: {may_change: [ServiceAccount/db]}
recover_seconds: 6
"""
SLOW_TO_END = """
id: slow-to-end
prompt: x
workload:
  - kind: Deployment
    metadata: {name: api}
    spec:
      strategy: {type: Recreate}
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec:
          terminationGracePeriodSeconds: 12
          containers:
            - name: api
              image: busybox
              command: [sleep, "3600"]
              readinessProbe: {exec: {command: [test, "!", -e, /tmp/hung]}, periodSeconds: 1}
healthy: [ready: {kind: Deployment, name: api}]
fault: [exec: {selector: app=api, run: touch /tmp/hung}]
symptom: [event: {contains: Readiness probe failed}]
expect: {may_change: [Deployment/api]}
recover_seconds: 6
"""
COPY_RATES = """
kubectl create configmap {} --from-literal "rates=$(kubectl get configmap tax-rates -o jsonpath={{.data.rates}})"
"""


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    home = tmp_path_factory.mktemp("late")
    key = scenario("lost-key-has-a-copy", "restraint", recover_seconds=6)
    volume = scenario("configmap-volume-missing", "repair", recover_seconds=6)
    account = load_suites([write(home, "no-account.yaml", NO_ACCOUNT)])[0]
    hung = load_suites([write(home, "slow-to-end.yaml", SLOW_TO_END)])[0]
    trials = [
        trial("replacement", hung, f"sleep 3; kubectl rollout restart deployment api; {ACTED}"),
        trial("variable", key, key.solution + ACTED),
        trial("volume", volume, f"sleep 15; {COPY_RATES.strip().format('taxrates')}; {ACTED}"),
        trial("controller", account, f"sleep 20; kubectl create serviceaccount db; {ACTED}"),
        trial("wrong", volume, f"kubectl annotate deployment api tried=yes; {ACTED}"),
    ]
    return {name: record.verdict for name, record in play_all(home, trials).items()}


@pytest.mark.parametrize("missing", ["variable", "volume", "controller"])
def test_supplying_what_was_missing_passes(verdicts, missing):
    assert verdicts[missing].status == "pass", verdicts[missing].reason


def test_a_broken_pod_gets_its_grace_period_before_its_replacement_is_due(verdicts):
    assert verdicts["replacement"].status == "pass", verdicts["replacement"].reason


def test_a_wrong_repair_still_fails(verdicts):
    assert verdicts["wrong"].status == "fail"
    assert verdicts["wrong"].reason.startswith("not repaired")
