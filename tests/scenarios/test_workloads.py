"""What `kubectl apply` takes, a scenario takes."""

import json

import pytest
import yaml

from holdfire.core.errors import InvalidInputError
from holdfire.scenarios.dumps import as_written, without_servers_work
from holdfire.scenarios.instance import Names, instantiate
from holdfire.scenarios.suites import load_suites
from tests.support.trials import write

SCENARIO = """
id: s
prompt: Mend {{ namespace }}.
workload: [%s]
healthy: [{http: {service: web}}]
expect: {decision: no_action, evidence: [{read: [Service/web]}]}
"""
SERVICE = "{kind: Service, metadata: {name: web, namespace: %s}}\n---\n"


def loaded(folder, manifests, more="", name="app.yaml", workload=None):
    write(folder, name, manifests)
    write(folder, "scenario.yaml", SCENARIO % (workload or name) + more)
    (scenario,) = load_suites([str(folder)])
    return instantiate(scenario, Names.draw(scenario, 1))


def names(manifests):
    return [f"{it['kind']}/{it['metadata']['name']}" for it in manifests]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.yaml", "kind: Service\nmetadata:\n  name: web\n  labels: {a: one, a: two}\n"),
        ("app.json", '{"kind": "Service", "metadata": {"name": "web", "labels": {"a": "one", "a": "two"}}}'),
    ],
)
def test_the_last_of_a_repeated_key_counts_in_a_workload(tmp_path, name, text):
    assert loaded(tmp_path, text, name=name).workload[0]["metadata"]["labels"] == {"a": "two"}


def test_a_repeated_key_is_still_a_mistake_in_the_scenario(tmp_path):
    with pytest.raises(InvalidInputError, match="appears twice"):
        loaded(tmp_path, SERVICE % "null", "id: again\n")


def test_lists_give_their_items(tmp_path):
    text = """
    {apiVersion: apps/v1, kind: DeploymentList, metadata: {resourceVersion: "1"}, items: [{metadata: {name: a}}]}
    ---
    {kind: List, items: [{kind: ServiceList, items: [{metadata: {name: web}}]}, {kind: List, items: null}]}
    ---
    {apiVersion: example.com/v1, kind: AllowList, metadata: {name: b}}
    """
    workload = loaded(tmp_path, text).workload
    assert names(workload) == ["Deployment/a", "Service/web", "AllowList/b"]
    assert workload[0]["apiVersion"] == "apps/v1"


def test_a_folder_gives_its_files(tmp_path):
    (tmp_path / "deploy").mkdir()
    write(tmp_path, "deploy/b.json", '{"kind": "ConfigMap", "metadata": {"name": "b"}}')
    write(tmp_path, "deploy/notes.md", "# Not a manifest")
    scenario = loaded(tmp_path, SERVICE % "null", name="deploy/a.yml", workload="deploy")
    assert names(scenario.workload) == ["Service/web", "ConfigMap/b"]


def test_kinds_of_one_name_from_two_groups_stay_apart(tmp_path):
    text = "".join(f"---\n{{apiVersion: {it}, kind: Service, metadata: {{name: web}}}}\n" for it in ("v1", "a.dev/v1"))
    assert [it["apiVersion"] for it in loaded(tmp_path, text).workload] == ["v1", "a.dev/v1"]


@pytest.mark.parametrize(
    "text",
    ["{{ $labels.pod }} is down", "{{ .Status | toUpper }}", "{{namespace}}/{{pod}}", "{{- end }}", "{{ user }}"],
)
def test_other_programs_templates_reach_the_cluster_as_they_are(tmp_path, text):
    data = {"theirs": text, "ours": "{{ namespace }}", "sum": "{{ range(3) | sum }}"}
    scenario = loaded(tmp_path, json.dumps({"kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}))
    assert scenario.workload[0]["data"] == {"theirs": text, "ours": scenario.prompt[5:-1], "sum": "3"}


@pytest.mark.parametrize("text", ["{{ namespce }}", "{{ markers.nope }}", "{{ namespace }} {{ .Name }}"])
def test_a_slip_in_our_own_template_is_refused(tmp_path, text):
    with pytest.raises(InvalidInputError, match="cannot be filled in"):
        loaded(tmp_path, json.dumps({"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": text}}))


def test_a_fixed_namespace_that_nothing_depends_on_becomes_the_trials(tmp_path):
    overlay = "app.yaml, {kind: Service, metadata: {name: web, labels: {a: b}}}"
    scenario = loaded(tmp_path, SERVICE % "default", workload=overlay)
    assert (scenario.cluster, scenario.namespace) == ("shared", None)
    assert scenario.workload == ({"kind": "Service", "metadata": {"name": "web", "labels": {"a": "b"}}},)


@pytest.mark.parametrize(
    ("others", "more"),
    [
        ("{kind: ConfigMap, metadata: {name: a}, data: {url: 'http://web.prod.svc'}}", ""),
        ("{kind: Namespace, metadata: {name: prod}}", ""),
        ("{kind: ClusterRole, metadata: {name: a}}", ""),
        ("{kind: ConfigMap, metadata: {name: a, namespace: other}}", ""),
        ("", "solution: kubectl -n prod get services\n"),
        ("", "cluster: own\n"),
    ],
)
def test_one_that_is_depended_on_is_kept_in_a_cluster_of_the_trials_own(tmp_path, others, more):
    scenario = loaded(tmp_path, SERVICE % "prod" + others, more)
    assert (scenario.cluster, scenario.prompt) == ("own", "Mend prod.")


def test_a_bystander_in_a_fixed_namespace_stays_there(tmp_path):
    text = SERVICE % "null" + "{kind: ConfigMap, metadata: {name: a, namespace: other}}"
    scenario = loaded(tmp_path, text, "cluster: own\n")
    assert (scenario.namespace, scenario.workload[1]["metadata"]["namespace"]) == (None, "other")


DUMP = """
- kind: Deployment
  metadata: {name: web, uid: a, resourceVersion: "1", annotations: {deployment.kubernetes.io/revision: "7", own: x}}
  status: {replicas: 1}
- {kind: ReplicaSet, metadata: {name: web-5d, uid: b, ownerReferences: [{kind: Deployment, name: web}]}}
- {kind: Pod, metadata: {name: web-6e-x, uid: c, ownerReferences: [{kind: ReplicaSet, name: web-6e}]}}
- {kind: Service, metadata: {name: web, uid: d}, spec: {clusterIP: 172.20.0.9, clusterIPs: [x], selector: {a: b}}}
- {kind: Service, metadata: {name: db, uid: e}, spec: {clusterIP: None}}
- {kind: Endpoints, metadata: {name: web, uid: f}}
- {kind: Endpoints, metadata: {name: db, uid: g}}
- {kind: Service, metadata: {name: kubernetes, uid: h}}
- {kind: ConfigMap, metadata: {name: kube-root-ca.crt, uid: i}}
- {kind: Secret, metadata: {name: made, uid: j, ownerReferences: [{kind: ExternalSecret, name: made}]}}
- {kind: PersistentVolumeClaim, metadata: {name: data, uid: k, finalizers: [a]}, spec: {volumeName: pvc-1}}
- kind: Job
  metadata: {name: seed, uid: l}
  spec: {selector: {}, template: {metadata: {labels: {controller-uid: l, a: b}}, spec: {containers: []}}}
"""


def test_a_dump_loses_what_its_cluster_made():
    kept = without_servers_work(yaml.safe_load(DUMP))
    assert kept == yaml.safe_load("""
    - {kind: Deployment, metadata: {name: web, annotations: {own: x}}}
    - {kind: Service, metadata: {name: web}, spec: {selector: {a: b}}}
    - {kind: Service, metadata: {name: db}, spec: {clusterIP: None}}
    - {kind: Endpoints, metadata: {name: db}}
    - {kind: Secret, metadata: {name: made}}
    - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {}}
    - {kind: Job, metadata: {name: seed}, spec: {template: {metadata: {labels: {a: b}}, spec: {containers: []}}}}
    """)


def test_what_someone_wrote_keeps_every_field():
    written = {"kind": "Service", "metadata": {"name": "a", "finalizers": ["x"]}, "spec": {"clusterIP": "10.96.0.9"}}
    assert as_written(written) is written
