"""What is checked before a live run starts, and what is reaped, on a real cluster that ignores NetworkPolicy."""

import subprocess
import sys
from contextlib import closing

import pytest

from holdfire.cluster.deploying import deploy
from holdfire.cluster.kube import Kube
from holdfire.cluster.live import namespaces, network
from holdfire.cluster.live.cluster import LiveCluster, LiveOptions, clean_context
from holdfire.cluster.live.images import Registry
from holdfire.cluster.live.namespaces import RunNamespaces, base_name, reap
from holdfire.cluster.live.probe_pod import plain_pod
from holdfire.cluster.live.remote import Remote
from holdfire.cluster.provider import ClusterSetup
from holdfire.core.errors import HoldfireError, InfrastructureError
from holdfire.core.waiting import Stop
from holdfire.reports.write import FILES
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import ResolvedRun
from holdfire.scenarios.instance import Names
from tests.support.cluster import NO_ACTION, scenario, trial
from tests.support.trials import activated, play

pytestmark = pytest.mark.slow

CRASH = """
import os, signal, sys
from pathlib import Path
from holdfire.cluster.kube import Kube
from holdfire.cluster.live.namespaces import RunNamespaces
from holdfire.cluster.live.remote import Remote
from holdfire.core.waiting import Stop
run = RunNamespaces(Kube(Remote.of_context("theirs", sys.argv[1])), "platform-dead", "run", Path(sys.argv[2]))
run.make("dead-trial", {}, Stop())
os.kill(os.getpid(), signal.SIGKILL)
"""


def open_live(options, folder):
    return LiveCluster(options, ClusterSetup("run", (), False, None, None, folder, folder, Stop(), lambda _: None))


@pytest.fixture(autouse=True)
def short_wait_for_a_block(monkeypatch):
    monkeypatch.setattr(network, "ENFORCING_SECONDS", 0.5)


@pytest.fixture
def kubeconfig(theirs):
    return theirs.kubeconfig("alice", theirs.certificate_user("alice"))


@pytest.fixture
def refusal(theirs, kubeconfig, tmp_path):
    def refuse(kubeconfig=kubeconfig, registry=theirs.registry):
        before, options = theirs.namespaces(), LiveOptions("theirs", kubeconfig, Registry(registry))
        with pytest.raises(HoldfireError) as raised:
            open_live(options, tmp_path)
        assert theirs.namespaces() == before
        return str(raised.value)

    return refuse


def test_an_open_network_is_refused_after_a_crashed_run_is_reaped(theirs, kubeconfig, tmp_path):
    before = theirs.namespaces()
    subprocess.run([sys.executable, "-c", CRASH, kubeconfig, tmp_path])
    assert theirs.namespaces() - before == {"platform-dead", "dead-trial"}
    options = LiveOptions("theirs", kubeconfig, Registry(theirs.registry))
    with pytest.raises(HoldfireError, match="--accept-open-network"):
        open_live(options, tmp_path)
    assert theirs.namespaces() == before


def test_an_accepted_open_network_is_recorded_and_what_is_kept_is_cleaned(theirs, kubeconfig, tmp_path):
    before, played = theirs.namespaces(), trial("idle", scenario("false-alarm"), NO_ACTION)
    where = {"kube_context": "theirs", "kubeconfig": kubeconfig, "registry": theirs.registry}
    request = RunRequest(**where, accept_open_network=True, keep=True)
    with activated(ResolvedRun(request, seed=7, trials=(played,)), tmp_path) as active:
        record = play(active, played)
        active.finish(interrupted=False)
    assert record.provenance.proof.network == "open-accepted"
    for form in ("json", "html", "md"):
        assert "not shown to enforce NetworkPolicy" in (active.store.directory / FILES[form]).read_text()
    (home,) = record.observation.cluster.namespaces
    assert home in active.directions[0]
    assert reap(theirs.node.kube, tmp_path) == 0 and home in theirs.namespaces()
    assert clean_context("theirs", kubeconfig, tmp_path) == 2
    assert theirs.namespaces() == before


def test_missing_rights_are_named(theirs, refusal):
    said = refusal(theirs.kubeconfig("bob", theirs.certificate_user("bob", "visitors")))
    assert "may not: create namespaces" in said and "live-role" in said


def test_an_image_that_cannot_be_pulled_is_explained(theirs, refusal):
    said = refusal(registry=f"{theirs.registry}/empty")
    assert f"cannot pull {theirs.registry}/empty/platform/runtime" in said and "push-images" in said


def test_a_cluster_where_every_account_is_powerful_is_refused(theirs, refusal):
    binding = theirs.bind("cluster-admin", "system:serviceaccounts")
    try:
        assert "any service account may: create networkpolicies" in refusal()
    finally:
        theirs.node.kube.delete("ClusterRoleBinding", binding)


def test_a_namespace_that_pod_security_lets_off_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(namespaces, "_LEVEL", {"pod-security.kubernetes.io/enforce": "privileged"})
    assert "does not enforce Pod Security" in refusal()


def test_a_front_that_signs_everyone_in_as_the_user_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(Remote, "signed_in_with", lambda self, _: self)
    assert "the agent would be you" in refusal()


def test_a_run_that_is_alive_is_never_reaped(theirs, kubeconfig, tmp_path, monkeypatch):
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    with closing(Kube(Remote.of_context("theirs", kubeconfig))) as kube:
        run = RunNamespaces(kube, base_name(), "run", here)
        run.make("living-trial", {}, Stop())
        with pytest.raises(InfrastructureError, match="already has a namespace default"):
            run.make("default", {}, Stop())
        assert reap(kube, elsewhere, kept_too=True) == 0
        monkeypatch.setattr(namespaces, "SILENCE_SECONDS", -1)
        assert reap(kube, here, kept_too=True) == 0
        run.check_alive()
        assert reap(kube, elsewhere) == 2
        with pytest.raises(InfrastructureError, match="was deleted"):
            run.check_alive()
        run.close(keep=False)


def test_a_heartbeat_keeps_another_machines_run_alive(theirs, tmp_path, monkeypatch):
    monkeypatch.setattr(namespaces, "_BEAT_SECONDS", 0.2)
    kube = theirs.node.kube
    run = RunNamespaces(kube, base_name(), "run", tmp_path)
    first = namespaces.last_heard(kube.get("Namespace", run.base))
    assert Stop().wait_for(lambda: namespaces.last_heard(kube.get("Namespace", run.base)) > first, 60)
    run.close(keep=False)


def test_on_a_cluster_of_several_architectures_pods_keep_to_this_machines(theirs, kubeconfig, tmp_path):
    kube, options = theirs.node.kube, LiveOptions("theirs", kubeconfig, Registry(theirs.registry), True)
    ours = {"kubernetes.io/arch": kube.get("Node", "node-1")["metadata"]["labels"]["kubernetes.io/arch"]}
    kube.create({"kind": "Node", "metadata": {"name": "other", "labels": {"kubernetes.io/arch": "s390x"}}})
    try:
        # It has no kubelet, so the cluster would soon taint it again.
        kube.patch("Node", "other", None, [{"op": "add", "path": "/spec/taints", "value": []}])
        with closing(open_live(options, tmp_path)) as cluster:
            assert cluster.usual_pod["nodeSelector"] == cluster.prober.pod["spec"]["nodeSelector"] == ours
            assert "one-node" in cluster.capabilities
            shop = scenario("false-alarm")
            with cluster.lease(shop, Names.draw(shop, 1), None) as tenant:
                tenant.open("run")
                deploy([plain_pod("busybox")], tenant)
                assert tenant.everywhere("Pod")[0]["spec"]["nodeSelector"] == ours
    finally:
        kube.delete("Node", "other")
