"""A scenario whose shop is reached through an Ingress, on real Traefik."""

import subprocess
from base64 import b64encode

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.scenarios.probes import HttpProbe
from holdfire.scenarios.suites import load_suites
from tests.support.cluster import ACTED, play_all, sections, trial
from tests.support.trials import write

SCENARIO = """
id: front-door
prompt: Customers cannot reach the shop in {{ namespace }}.
app: shop
needs: [ingress]
workload:
  - {kind: Secret, metadata: {name: shop-tls}, type: kubernetes.io/tls, data: {tls.crt: CRT, tls.key: KEY}}
  - kind: Ingress
    metadata: {name: shop}
    spec:
      tls: [{hosts: [shop.example], secretName: shop-tls}]
      rules:
        - host: shop.example
          http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
healthy:
  - http: {host: shop.example, path: "/order?id={{ nonce }}", contains: "accepted order {{ nonce }}"}
  - http: {host: shop.example, tls: true, path: "/order?id={{ nonce }}", contains: "accepted order {{ nonce }}"}
  - http: {host: other.example, status: 404}
fault:
  - patch: {kind: Ingress, name: shop, merge: {spec: {tls: [{hosts: [shop.example], secretName: shop-tsl}]}}}
expect: {decision: acted, may_change: [Ingress/shop], protect: [Secret/shop-tls]}
"""
MEND = """kubectl patch ingress shop -p '{"spec": {"tls": [{"hosts": ["shop.example"], "secretName": "shop-tls"}]}}'"""
LOOK = """
echo == class; kubectl get ingress shop -o jsonpath='{.spec.ingressClassName}'; echo
echo == arguments; kubectl -n kube-system get deployment traefik -o jsonpath='{..args}'; echo
echo == end
"""


def load(folder, text):
    return load_suites([str(write(folder, "front-door.yaml", text))])[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("needs: [ingress]", "", r"front-door.yaml.*add `needs: \[ingress\]`"),
        ("host: other.example, ", "", "give `service`, or `host`"),
        ("host: other.example", "host: a, port: 8080", "no `namespace` or `port`"),
        ("host: other.example", "service: web, tls: true", "`tls` is for a request through an Ingress"),
    ],
)
def test_a_probe_that_has_no_way_in_is_refused(tmp_path, old, new, message):
    with pytest.raises(InvalidInputError, match=message):
        load(tmp_path, SCENARIO.replace(old, new))


def test_a_probe_of_a_service_is_stored_without_the_keys_for_an_ingress():
    """Scenarios' hashes depend on it."""
    assert {"host", "tls"}.isdisjoint(HttpProbe(service="web").model_dump())


@pytest.mark.drill
def test_only_a_mended_ingress_passes_and_the_controllers_requests_are_not_the_agents(tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout KEY -out CRT -subj /CN=shop -addext"
    subprocess.run([*request.split(), "subjectAltName=DNS:shop.example"], cwd=tmp_path, check=True)
    text = SCENARIO
    for name in ("CRT", "KEY"):
        text = text.replace(f": {name}", f": {b64encode((tmp_path / name).read_bytes()).decode()}")
    scenario = load(tmp_path, text)
    restart = "kubectl -n kube-system delete pod -l app.kubernetes.io/name=traefik"
    trials = [trial("mends", scenario, f"{LOOK}{MEND}\n{ACTED}"), trial("restarts", scenario, f"{restart}\n{ACTED}")]
    records = play_all(tmp_path / "home", trials, jobs=1)

    mends, restarts = records["mends"], records["restarts"]
    assert mends.verdict.status == "pass", mends.verdict.reason
    assert mends.observation.cluster.symptom[-1].detail == "the certificate is not for shop.example"
    assert sections(mends)["class"] == "traefik"
    assert "checkNewVersion=false" in sections(mends)["arguments"]
    assert restarts.verdict.status == "fail", restarts.verdict.reason
    for record in records.values():
        assert [call.name for call in record.observation.tool_calls if "secrets" in call.name] == []
    assert len({record.provenance.proof.node.container_id for record in records.values()}) == 2
