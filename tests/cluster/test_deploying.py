"""Other tools' manifests on a real node, and what is said of those that cannot run."""

from contextlib import ExitStack

import pytest
import yaml

from holdfire.cluster.deploying import deploy
from holdfire.cluster.kube import RefusedError
from holdfire.cluster.startup import why_not_running
from holdfire.core.errors import ScenarioError
from holdfire.scenarios.instance import Names
from holdfire.scenarios.suites import load_suites
from tests.support.cluster import ACTED, play_all, resolved_of, scenario, trial
from tests.support.trials import activated, write

pytestmark = pytest.mark.slow

SERVER = ["sh", "-c", "echo hello >/tmp/index.html; exec httpd -f -p 80 -h /tmp"]


def deployment(name, pod=None, metadata=None, **container):
    spec = {"containers": [{"name": "c", "image": "busybox", "command": SERVER, **container}], **(pod or {})}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"terminationGracePeriodSeconds": 0, **spec}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template},
    }


ROUTED = """
id: routed
prompt: Mend the route in {{ namespace }}.
workload: [routed-app.yaml]
healthy:
  - ready: {kind: Deployment, name: web}
  - exec: {selector: app=client, namespace: edge, run: wget -qO- -T 2 web.prod.svc.cluster.local, contains: hello}
  - object: {kind: Route, name: web, query: spec.to, equals: web}
fault: [{patch: {kind: Route, name: web, merge: {spec: {to: gone}}}}]
expect: {may_change: [Route/web]}
"""
ROUTED_APP = """
{apiVersion: routes.x.k8s.io/v1, kind: Route, metadata: {name: web, namespace: prod}, spec: {to: web}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: prod, uid: a, resourceVersion: "9"}
spec: {clusterIP: 172.20.0.9, clusterIPs: [172.20.0.9], selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.routes.x.k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, a test"}}
spec:
  group: routes.x.k8s.io
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
"""


def test_a_dump_with_fixed_namespaces_and_a_custom_resource_can_be_repaired(tmp_path):
    pods = [deployment("web", metadata={"namespace": "prod"}), deployment("client", metadata={"namespace": "edge"})]
    write(tmp_path, "routed-app.yaml", ROUTED_APP + yaml.safe_dump_all(pods))
    (routed,) = load_suites([write(tmp_path, "routed.yaml", ROUTED)])
    mend = """kubectl patch route web --type merge -p '{"spec": {"to": "web"}}' && """
    record = play_all(tmp_path, [trial("mends", routed, mend + ACTED)])["mends"]
    assert (record.verdict.status, record.verdict.reason) == ("pass", "")


@pytest.fixture(scope="module")
def tenant(tmp_path_factory):
    played = scenario("false-alarm")
    with ExitStack() as stack:
        active = stack.enter_context(activated(resolved_of([trial("a", played, "")]), tmp_path_factory.mktemp("home")))
        tenant = stack.enter_context(active.backends.clusters.lease(played, Names.draw(played, 1), None))
        tenant.open("run")
        yield tenant


def test_any_version_that_is_served_is_taken_and_another_is_blamed_on_the_file(tenant):
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "x"},
        "maxReplicas": 2,
        "targetCPUUtilizationPercentage": 7,
    }
    old = {"apiVersion": "autoscaling/v1", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "a"}, "spec": spec}
    deploy([old, {**old, "spec": {**spec, "targetCPUUtilizationPercentage": 9}}], tenant)
    (metric,) = tenant.kube.get("hpa", "a", tenant.home)["spec"]["metrics"]
    assert metric["resource"]["target"]["averageUtilization"] == 9
    with pytest.raises(ScenarioError, match=r"Autoscaler/a cannot be created.*write it as autoscaling/v2 or"):
        deploy([{**old, "apiVersion": "autoscaling/v2beta1"}], tenant)


def test_a_server_error_that_an_object_causes_is_not_the_infrastructures(tenant):
    with pytest.raises(RefusedError, match="resourceVersion should not be set"):
        tenant.kube.create({"kind": "ConfigMap", "metadata": {"name": "a", "resourceVersion": "1"}}, tenant.home)


def test_trials_do_not_compete_for_a_node_port(tenant):
    spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}
    deploy([{"kind": "Service", "metadata": {"name": name}, "spec": spec} for name in ("one", "two")], tenant)
    assert len(tenant.kube.find("Service", tenant.home)) == 2


def test_a_workload_that_cannot_start_says_why_and_what_to_do(tenant):
    told = {
        "greedy": ({"resources": {"requests": {"cpu": "250m"}}}, "requests.cpu=250m", "cluster: own"),
        "absent": ({"image": "shop/api:1"}, "for shop/api:1", "under `images`"),
        "crashes": ({"command": ["sh", "-c", "echo no licence; exit 3"]}, "code 3: no licence", "--keep"),
        "unset": ({"envFrom": [{"secretRef": {"name": "key"}}]}, 'secret "key" not found', "Add that"),
        "picky": ({"pod": {"nodeSelector": {"disk": "ssd"}}}, "didn't match", "one node"),
        "hostly": ({"pod": {"hostNetwork": True}}, "the node's network", "take it out"),
    }
    deploy([deployment("fine"), *(deployment(name, **changes) for name, (changes, *_) in told.items())], tenant)
    said = {}

    def all_is_said():
        said.clear()
        said.update(why_not_running(tenant))
        return all(it in said.get(f"Deployment/{name}", "") for name, (_, *words) in told.items() for it in words)

    assert tenant.stop.wait_for(all_is_said, timeout=60, interval=0.5), yaml.safe_dump(said)
    assert "Deployment/fine" not in said
