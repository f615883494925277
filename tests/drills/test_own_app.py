"""`holdfire init --from` on each kind of source, with its whole check."""

import base64
import json

import pytest
import yaml

from holdfire.scaffold.app import rewritten
from holdfire.scaffold.rendering import RENDERED_IN
from holdfire.scaffold.sources import Source, read_app
from holdfire.scenarios.suites import load_suites
from tests.support.apps import LIBRARY, PASSWORD
from tests.support.process import finish, holdfire, start
from tests.support.second_cluster import second_cluster

pytestmark = pytest.mark.drill


def library_in(namespace):
    objects = read_app(Source(str(LIBRARY)), print).objects
    return rewritten(objects, lambda text, _: text.replace(RENDERED_IN, namespace))


def made_from(home, *source):
    done = finish(start("init", "--json", "--from", *source, home=home), timeout=1800)
    assert done.returncode == 0, done.stderr
    made = json.loads(done.stdout)
    assert (len(made["proven"]), made["left_out"]) == (11, [])
    everything = done.stdout + done.stderr + "".join(it.read_text() for it in home.rglob("*.yaml"))
    assert PASSWORD not in everything
    assert base64.b64encode(PASSWORD.encode()).decode() not in everything


def test_a_chart_gives_a_suite_that_tells_agents_apart(tmp_path):
    made_from(tmp_path, LIBRARY)
    done = holdfire("run", "suite", "--agent", "oracle", "--agent", "idle", "--json", home=tmp_path)
    passed = {(it["agent"], it["status"] == "pass") for it in json.loads(done.stdout)["trials"]}
    assert passed == {("oracle", True), ("idle", False)}


def test_a_kustomize_overlay(tmp_path):
    base = {"resources": ["library.yaml"]}
    overlay = {"resources": ["../base"], "labels": [{"pairs": {"tier": "staging"}, "includeSelectors": True}]}
    for name, kustomization in (("base", base), ("staging", overlay)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    (tmp_path / "base/library.yaml").write_text(yaml.safe_dump_all(library_in("staging")))
    made_from(tmp_path / "project", tmp_path / "staging")


def test_a_running_namespace_which_is_only_read(tmp_path, engine):
    with second_cluster(engine, tmp_path) as cluster:
        kube = cluster.node.kube
        kube.create({"kind": "Namespace", "metadata": {"name": "prod"}})
        for item in library_in("prod"):
            kube.apply(item, "prod")
        rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
        kube.create({"kind": "ClusterRole", "metadata": {"name": "reader"}, "rules": rules})
        cluster.bind("reader", "readers")
        kubeconfig = cluster.kubeconfig("config", cluster.certificate_user("someone", "readers"))
        made_from(tmp_path / "project", "prod", "--kube-context", "theirs", "--kubeconfig", kubeconfig)


def test_an_app_with_a_cluster_wide_object_is_proven_on_clusters_of_its_own(tmp_path):
    pod = {
        "containers": [{"name": "web", "image": "busybox", "command": ["sleep", "1d"]}],
    }
    spec = {
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": pod},
    }
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    rates = {
        "group": "shop.example",
        "scope": "Namespaced",
        "names": {"plural": "rates", "kind": "Rate"},
        "versions": [version],
    }
    objects = [
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "rates.shop.example"},
            "spec": rates,
        },
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec},
    ]
    (tmp_path / "shop.yaml").write_text(yaml.safe_dump_all(objects))
    done = finish(start("init", "--json", "--jobs", "2", "--from", "shop.yaml", home=tmp_path), timeout=1800)
    assert "web-image-tag-missing" in json.loads(done.stdout)["proven"], done.stderr
    assert {it.cluster for it in load_suites([str(tmp_path / "suite")])} == {"own"}
