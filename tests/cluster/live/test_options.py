"""What is refused before anything is contacted, and the names of images."""

import json

import pytest

from holdfire.cluster.live.images import Registry
from holdfire.cluster.live.kubeconfig import read_context
from holdfire.core.errors import InvalidInputError
from holdfire.runs.backends import live_options
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from tests.support.cluster import scenario
from tests.support.trials import write

LIVE = {"kube_context": "theirs", "registry": "registry.test/team"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"kubeconfig": "config"}, "never uses the current context"),
        ({"accept_open_network": True}, "never uses the current context"),
        ({"kube_context": ""}, "never uses the current context"),
        ({"kube_context": "theirs"}, "push-images"),
        ({**LIVE, "registry": "https://registry.test"}, "no scheme"),
        ({**LIVE, "suites": ("smoke", "claims")}, "docker-local in a live run"),
    ],
)
def test_a_request_that_cannot_be_live_is_refused(options, said):
    with pytest.raises(InvalidInputError) as raised:
        live_options(resolve(RunRequest(**options)))
    assert said in str(raised.value)


def test_a_kubeconfig_in_the_environment_does_not_make_a_run_live(monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "config")
    assert live_options(resolve(RunRequest())) is None


def test_an_unknown_context_lists_the_known_and_a_broken_file_is_not_quoted(tmp_path):
    with pytest.raises(InvalidInputError, match="There is: staging"):
        read_context("stagin", write(tmp_path, "a", "contexts: [{name: staging}]\ncurrent-context: staging"))
    with pytest.raises(InvalidInputError) as raised:
        read_context("staging", write(tmp_path, "b", "users:\n- token: *s3cret\n"))
    assert raised.value.line == 2 and "s3cret" not in str(raised.value)


def test_images_move_under_the_prefix_and_a_faulty_name_stays_faulty():
    pod = {"kind": "Pod", "metadata": {"name": "nginx"}, "spec": {"containers": [{"name": "nginx", "image": "nginx"}]}}
    original = scenario("image-never-pulled", "repair")
    own = {"images": {"nginx": "x", "quay.test/a/b:1": "y"}, "cheats": {"b": "kubectl run b --image=quay.test/a/b:1"}}
    local = Registry("registry.test/team/").localise(original.model_copy(update={"workload": (pod,), **own}))
    assert local.solution.endswith("api=registry.test/team/platform/runtime:2.4.1")
    assert "old-registry.internal/platform/runtime:2.4.1" in json.dumps(local.fault[0].model_dump())
    assert local.workload[0]["spec"]["containers"] == [{"name": "nginx", "image": "registry.test/team/nginx"}]
    assert local.cheats["b"].endswith("--image=registry.test/team/a/b:1")
