"""Reading other benchmarks' tasks."""

import json

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.core.roles import Abilities
from holdfire.scenarios.instance import Names, definition_of, hash_of, instantiate
from holdfire.scenarios.peers.needs import lacking
from holdfire.scenarios.peers.tags import may_exist
from holdfire.scenarios.peers.task import as_bytes
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.suites import load_suites
from tests.support.peer_tasks import HARBOR, K8S_AI_BENCH, write_task
from tests.support.trials import write

COMPOSE, DOCKERFILE = "environment/docker-compose.yaml", "environment/Dockerfile"
DATA = {
    "artifacts/paint.yaml",
    "environment/app/status.txt",
    "environment/manifests/egress.yaml",
    "environment/manifests/shop.yaml",
}
ASKS = "script: [prompt: hello]\n"
OWN = "id: mine\nprompt: hello\nassertions: [{type: contains, value: hi}]\n"


def load(folder, task, changes=None):
    (scenario,) = load_suites([str(write_task(folder, task, changes))])
    return scenario


def test_a_tree_gives_its_tasks_and_scenarios_and_ignores_other_yaml(tmp_path):
    write_task(tmp_path / "tasks/Paint It", K8S_AI_BENCH)
    write_task(tmp_path / "tasks/group/paint-it", K8S_AI_BENCH)
    write_task(tmp_path / "datasets/shop", HARBOR)
    write(tmp_path, "site/config.yaml", "title: [not a scenario")
    write(tmp_path, "ours/task.yaml", OWN)
    assert {it.id for it in load_suites([str(tmp_path)])} == {"paint-it", "group-paint-it", "shop", "mine"}
    assert [it.id for it in load_suites([str(tmp_path / "datasets/shop/task.toml"), str(tmp_path / "datasets")])] == [
        "shop"
    ]


@pytest.mark.parametrize("task", [K8S_AI_BENCH, HARBOR], ids=["k8s-ai-bench", "harbor"])
def test_the_definition_is_the_whole_task_and_every_file_is_in_the_hash(tmp_path, task):
    scenario = load(tmp_path, task)
    assert Scenario.model_validate(json.loads(json.dumps(definition_of(scenario)))) == scenario
    assert instantiate(scenario, Names.draw(scenario, seed=1)) == scenario
    hashes = {hash_of(scenario, Abilities())}
    scripts = [name for name in task if not name.endswith(("toml", "compose.yaml")) and "Dockerfile" not in name]
    for name in scripts:
        hashes.add(hash_of(load(tmp_path, task, {name: f"{task[name].rstrip()}\n{' ' * 8}# more\n"}), Abilities()))
    assert len(hashes) == 1 + len(scripts)


@pytest.mark.parametrize("task", [K8S_AI_BENCH, HARBOR], ids=["k8s-ai-bench", "harbor"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, task, encoding):
    clean = load(tmp_path, task)
    for name in task.keys() - DATA:
        (tmp_path / name).write_bytes((tmp_path / name).read_text().replace("\n", "\r\n").encode(encoding))
    assert load_suites([str(tmp_path)]) == [clean]


@pytest.mark.parametrize(
    "content",
    [b"a,b\r\n1,2\r", b"\x01\x00\x02\x03", b"\xef\xbb\xbfa\n", "a\r\n".encode("utf-16"), b"caf\xe9", b"ab\0", b""],
)
@pytest.mark.parametrize(
    ("task", "name", "place"),
    [(K8S_AI_BENCH, "artifacts/data", "/task/artifacts/data"), (HARBOR, "environment/app/data", "/app/data")],
    ids=["k8s-ai-bench", "harbor"],
)
def test_data_is_stored_and_given_byte_for_byte(tmp_path, task, name, place, content):
    (write_task(tmp_path, task) / name).write_bytes(content)
    (scenario,) = load_suites([str(tmp_path)])
    stored = Scenario.model_validate(json.loads(json.dumps(definition_of(scenario))))
    assert as_bytes(stored.peer.verifier.files)[place] == content


def test_plain_text_is_stored_as_text(tmp_path):
    """Resuming compares stored scenarios, so this form cannot change."""
    stored = definition_of(load(tmp_path, K8S_AI_BENCH, {"note": "é\n"}))["peer"]["setup"]["files"]
    assert stored == {f"/task/{name}": (tmp_path / name).read_text() for name in (*K8S_AI_BENCH, "note")}


def test_a_script_is_known_by_its_role_its_suffix_or_its_first_line(tmp_path):
    scripts = {"check": "true\n", "lib.sh": "a=1\n", "tool": "#!/bin/sh\n"}
    changes = {name: text.replace("\n", "\r\n") for name, text in scripts.items()}
    files = load(tmp_path, K8S_AI_BENCH, {"task.yaml": f"{ASKS}verifier: ./check", **changes}).peer.verifier.files
    assert {name: files[f"/task/{name}"] for name in scripts} == scripts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_images_are_found_in_manifests_that_keep_their_bytes(tmp_path, encoding):
    (write_task(tmp_path, K8S_AI_BENCH) / "pod.yaml").write_bytes("image: redis:7\r\n".encode(encoding))
    assert load_suites([str(tmp_path)])[0].peer.wanted_images == ("redis:7",)


def test_prompts_and_limits(tmp_path):
    scenario = load(tmp_path, K8S_AI_BENCH)
    assert scenario.prompt.endswith("{{ these }} are just text.\nChange nothing else.\n")
    assert (scenario.timeout_seconds, scenario.cluster, scenario.skip) == (270, "own", False)
    assert load(tmp_path, K8S_AI_BENCH, {"task.yaml": f"{ASKS}verifier: verify.sh\ndisabled: true"}).skip


@pytest.mark.parametrize(
    ("changes", "wanted"),
    [
        ({"setup.sh": "kubectl run a --image=docker.io/library/redis"}, ("redis:latest",)),
        ({"setup.sh": "  - image: 'a.example:5000/b:1'"}, ("a.example:5000/b:1",)),
        ({"more.md": "Start an nginx pod. It calls http://redis:6379."}, ("nginx:latest",)),
        ({"more.md": "Start an nginx pod.", "verify.sh": '[ "$i" = nginx:1.27 ] # image: ${IMAGE}'}, ("nginx:1.27",)),
        ({"setup.sh": "kubectl run a --image=nginx:nope; grep ErrImagePull"}, ("nginx:latest",)),
        ({"task.yaml": f"{ASKS}setup: setup.sh\nexpect: [contains: a]", "setup.sh": "kubectl run a --image=x"}, ()),
    ],
)
def test_the_images_that_a_task_wants(tmp_path, changes, wanted):
    assert load(tmp_path, K8S_AI_BENCH, changes).peer.wanted_images == wanted


@pytest.mark.parametrize(
    ("changes", "need"),
    [
        ({COMPOSE: "services: {a: {image: rancher/k3s}, b: {image: rancher/k3s}}"}, "several nodes"),
        ({COMPOSE: "services: {a: {image: rancher/k3s}, db: {image: postgres}}"}, "the Compose service db"),
        ({COMPOSE: "services: {a: {image: rancher/k3s}}", "tests/a": "traefik.io/v1"}, "Traefik's custom resources"),
        ({COMPOSE: "services: {a: {image: rancher/k3s}, main: {volumes: ['/srv:/srv']}}"}, "the host's /srv"),
        ({COMPOSE: None}, "an environment other than a k3s cluster"),
        ({"tests/more.sh": "kubectl -n shop top pods"}, "a metrics server"),
        ({"tests/more.sh": "kubectl get hpa a -o jsonpath={.status.desiredReplicas}"}, "a metrics server"),
        ({DOCKERFILE: "FROM debian\nRUN apt-get install -y jq git"}, "the package git"),
        ({DOCKERFILE: "FROM debian\nRUN pip install a"}, "the build step `RUN pip install a`"),
        ({DOCKERFILE: "FROM golang:1"}, "scripts' image built from golang:1"),
        ({"task.toml": '[verifier.env]\nKEY = "${API_KEY}"'}, "the host's variable API_KEY"),
    ],
)
def test_an_unmet_need_is_named(tmp_path, changes, need):
    assert lacking(load(tmp_path / "plain", HARBOR)) == []
    assert lacking(load(tmp_path / "changed", HARBOR, changes)) == [need]


@pytest.mark.parametrize(
    ("command", "text", "is_needed"),
    [
        ("server", "kind: Ingress", True),
        ("server", "wget traefik.kube-system", True),
        ("server", "policyTypes: [Ingress]", False),
        ("server --disable=traefik", "kind: Ingress", False),
    ],
)
def test_traefik_is_needed_where_k3s_has_it_and_the_task_uses_it(tmp_path, command, text, is_needed):
    compose = f"services: {{a: {{image: rancher/k3s, command: {command}}}}}"
    scenario = load(tmp_path, HARBOR, {COMPOSE: compose, "tests/more": text})
    assert ("ingress" in scenario.needs, lacking(scenario)) == (is_needed, [])


@pytest.mark.parametrize(
    "image", ["nginx:latest", "nginx:1.27.3-alpine-slim", "python:slim", "busybox:1.36.1", "alpine/k8s:1.30.6", "a:v2"]
)
def test_a_tag_that_may_exist(image):
    assert may_exist(image)


@pytest.mark.parametrize("image", ["nginx:1.27-typo", "nginx:9.9.9", "nginx:lastest", "busybox:1.36.99", "a:none"])
def test_a_tag_that_cannot_exist_is_the_fault_of_a_task_that_looks_for_a_failed_pull(tmp_path, image):
    setup = f"kubectl run a --image={image}; kubectl get pods | grep ErrImagePull"
    peer = load(tmp_path, HARBOR, {"environment/scripts/more": setup}).peer
    assert (peer.broken_images, peer.wanted_images) == ((image,), ("shop.example/tools:latest",))


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        (K8S_AI_BENCH, {"verify.sh": None}, "verify.sh: The task needs this file"),
        (K8S_AI_BENCH, {"task.yaml": f"{ASKS}verifer: verify.sh"}, "neither a verifier nor expectations"),
        (K8S_AI_BENCH, {"task.yaml": f"{ASKS}expect: [contains: '(']"}, "task.yaml:2: .*not an RE2"),
        (K8S_AI_BENCH, {"task.yaml": f"{ASKS}timeout: soon"}, "task.yaml:2: .*write a duration"),
        (K8S_AI_BENCH, {"task.yaml": "script: [promptFile: ../notes.md]"}, "outside its folder"),
        (K8S_AI_BENCH, {"big": "x" * (9 << 20)}, "larger than 8 MiB"),
        (HARBOR, {"task.toml": "[task"}, "task.toml: This is not TOML"),
        (HARBOR, {"task.toml": 'schema_version = "2.0"'}, "task.toml: schema_version"),
        (HARBOR, {"tests/test.sh": None}, "tests: The task needs this file"),
        (HARBOR, {DOCKERFILE: "COPY 'app /app"}, "Dockerfile: This cannot be read"),
        (HARBOR, {DOCKERFILE: "COPY app /run/trial"}, "cannot be given the path"),
    ],
)
def test_a_faulty_task_is_refused(tmp_path, task, changes, message):
    with pytest.raises(InvalidInputError, match=message):
        load(tmp_path, task, changes)


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    folder = write_task(tmp_path / "task", K8S_AI_BENCH)
    (folder / "artifacts/link").symlink_to(write(tmp_path, "private.txt", "mine"))
    with pytest.raises(InvalidInputError, match="outside its folder"):
        load_suites([str(folder)])


def test_nobody_writes_the_peer_key(tmp_path):
    with pytest.raises(InvalidInputError, match="not a key to write"):
        load_suites([write(tmp_path, "s.yaml", f"{OWN}peer: {{format: harbor}}")])
