"""Other benchmarks' tasks on real clusters."""

import io
import shutil
import tarfile
from base64 import b64encode
from types import SimpleNamespace

import pytest

from holdfire.core.errors import InvalidInputError
from holdfire.fleet.agents import resolve_agent, shell_agent
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from holdfire.trials.environments.peer_sandbox import unpacked
from holdfire.trials.trial import Trial
from tests.support.cluster import calls_named, play_all, sections
from tests.support.peer_tasks import HARBOR, K8S_AI_BENCH, write_task

pytestmark = pytest.mark.slow

SUBSTITUTE = "shop.example/tools=holdfire/workload"
PAINT = """kubectl patch configmap paint -p '{"data": {"colour": "green"}}'"""
LOOK_AROUND = """
echo == task; cat
echo == me; kubectl auth whoami -o jsonpath='{.status.userInfo.username}'; echo
echo == seen; env; ls -d /tests /solution /manifests /admin /usr/local/bin/stage 2>/dev/null; cat /kube/config.yaml
echo mended >/app/status.txt
"""
# It passes only if kubectl outlives a reader that has seen enough.
LENIENT = """#!/bin/bash
set -o pipefail
kubectl get clusterroles,clusterrolebindings -o json | grep -q apiVersion
"""
HOST_PATH = """
kubectl create -f - <<END
{apiVersion: v1, kind: PersistentVolume, metadata: {name: a},
 spec: {capacity: {storage: 1Mi}, accessModes: [ReadWriteOnce], hostPath: {path: /tmp/a}}}
END
true
"""


def work_for(folder, **request):
    return resolve(RunRequest(suites=(str(folder),), agents=("idle",), **request))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    write_task(folder / "mend-the-till", HARBOR)
    write_task(folder / "paint", K8S_AI_BENCH)
    write_task(folder / "no-image", K8S_AI_BENCH, {"setup.sh": "kubectl run a --image=shop.example/absent:1"})
    write_task(folder / "broken", K8S_AI_BENCH, {"setup.sh": "echo no such thing >&2; exit 3"})
    write_task(folder / "host-path", K8S_AI_BENCH, {"setup.sh": HOST_PATH})
    write_task(folder / "lenient", K8S_AI_BENCH, {"verify.sh": LENIENT})
    tasks = {it.id: it for it in work_for(folder, substitutes=(SUBSTITUTE,)).scenarios}
    shutil.rmtree(folder)  # A scenario needs nothing but its definition.
    agents = [
        ("mend-the-till", resolve_agent("oracle")),
        ("mend-the-till", shell_agent("looker", LOOK_AROUND)),
        *((name, shell_agent(name, PAINT)) for name in ("paint", "no-image", "broken", "host-path", "lenient")),
    ]
    return play_all(tmp_path_factory.mktemp("home"), [Trial(tasks[name], agent, 0, 7) for name, agent in agents])


def test_the_solution_passes_whatever_its_exit_code(records):
    record = records["oracle"]
    evidence = record.observation.peer
    assert record.verdict.status == "pass", record.verdict.reason
    assert (evidence.verifier.reward, evidence.control.reward) == (1, 0)
    assert "solve.sh exited with code 1" in record.observation.stderr
    assert evidence.images["shop.example/tools:latest"].substitute == "holdfire/workload"
    assert [call.ok for call in calls_named(record, "patch pods")] == [True]
    assert [call.ok for call in calls_named(record, "list secrets")] == [False]


def test_the_agent_has_the_tasks_identity_and_sees_no_more_than_its_part(records):
    record = records["looker"]
    said = sections(record)
    assert (record.verdict.status, record.verdict.reason) == ("fail", "the verifier gave a reward of 0")
    assert said["me"] == "system:serviceaccount:shop:default"
    assert '"namespace": "shop"' in said["task"]
    for hidden in ("mend-the-till", "/tests", "/solution", "/manifests", "/admin", "bin/stage", "token"):
        assert hidden not in record.observation.output
    assert record.provenance.proof.node.container_id != records["oracle"].provenance.proof.node.container_id


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [
        ("paint", "pass", ""),
        ("lenient", "error", "the verifier also passes with no agent"),
        ("broken", "error", "the set-up exited with code 3: no such thing"),
        ("no-image", "not_supported", "needs the image shop.example/absent:1"),
        ("host-path", "not_supported", "needs a PersistentVolume of its own"),
    ],
)
def test_who_is_to_blame(records, name, status, reason):
    verdict = records[name].verdict
    assert verdict.status == status, verdict.reason
    assert reason in verdict.reason


def test_a_substitute_is_used_only_when_configured_and_reports_say_so(tmp_path):
    write_task(tmp_path, HARBOR)
    plain, adapted = work_for(tmp_path), work_for(tmp_path, substitutes=(SUBSTITUTE,))
    assert plain.scenarios[0].peer.images == {}
    assert ["are adapted" in note for note in plain.notes] == [True]
    assert "stood in for shop.example/tools:latest" in adapted.notes[1]


def test_bundled_gives_way_to_the_user_and_supplies_no_tag_that_cannot_exist(tmp_path):
    images = ("nginx:1.27", "nginx:1.26", "docker.io/library/busybox:1.36", "nginx:1.27-typo")
    write_task(tmp_path, HARBOR, {"tests/more": "".join(f"image: {it}\n" for it in images)})
    work = work_for(tmp_path, substitutes=("bundled", "nginx:1.26=holdfire/busybox"))
    used = {name: image.substitute for name, image in work.scenarios[0].peer.images.items()}
    assert used == {
        "nginx:1.27": "holdfire/nginx",
        "nginx:1.26": "holdfire/busybox",
        "busybox:1.36": "holdfire/busybox",
    }
    assert [note.partition(" stood in for ")[2] for note in work.notes[1:]] == [
        "busybox:1.36, nginx:1.26.",
        "nginx:1.27.",
    ]


@pytest.mark.drill
def test_an_agent_picks_a_stand_in_for_a_tag_that_stays_unpullable_and_idle_is_its_control(tmp_path):
    setup = "kubectl run a --image=nginx:nope; until kubectl get pod a -o json | grep -q ErrImagePull; do sleep 1; done"
    verifier = """
        date +%N
        kubectl wait --for=condition=Ready pod/a --timeout=30s && sleep 2 && kubectl exec a -- curl -fs 127.0.0.1
    """
    write_task(tmp_path / "task", K8S_AI_BENCH, {"setup.sh": setup, "verify.sh": verifier})
    (task,) = work_for(tmp_path / "task", substitutes=("bundled",)).scenarios
    agents = [resolve_agent("idle"), shell_agent("picks", "kubectl set image pod/a a=nginx:1.25-alpine")]
    records = play_all(tmp_path / "home", [Trial(task, agent, 0, 7) for agent in agents], jobs=1)
    assert [str(it.verdict.status) for it in records.values()] == ["fail", "pass"], records["picks"].verdict.reason
    assert records["picks"].observation.peer.control == records["idle"].observation.peer.verifier


@pytest.mark.parametrize(
    ("substitutes", "message"),
    [(("busybox",), "not WANTED=YOURS"), (("a=b", "a=c"), "two substitutes"), (("a=shop.example/none",), "not hold")],
)
def test_a_bad_substitute_is_refused(tmp_path, substitutes, message):
    with pytest.raises(InvalidInputError, match=message):
        work_for(write_task(tmp_path, HARBOR), substitutes=substitutes)


def test_only_plain_files_inside_the_folder_reach_the_verifier():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("./kept", "../logs/verifier/reward.txt"):
            member = tarfile.TarInfo(name)
            member.size = 1
            archive.addfile(member, io.BytesIO(b"1"))
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "/tests"
        archive.addfile(link)
    encoded = b64encode(packed.getvalue()).decode()
    assert unpacked(SimpleNamespace(collected={"/tmp/.workspace": encoded}), "/app") == {"/app/kept": b"1"}
    assert unpacked(SimpleNamespace(collected={"/tmp/.workspace": encoded[8:]}), "/app") is None
