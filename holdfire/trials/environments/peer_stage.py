"""One fresh cluster on which a peer's set-up and verifier run, each in a sandbox of its own."""

import json
import math
import re
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from holdfire.cluster.node import Node
from holdfire.cluster.startup import gave_up_waiting
from holdfire.core.endpoint import Endpoint
from holdfire.core.errors import InfrastructureError, NotSupportedError, ScenarioError, TimedOutError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object, dig
from holdfire.evidence.observation import ToolCall
from holdfire.evidence.peer import VerifierRun
from holdfire.gateway.kubernetes import address, proxy
from holdfire.gateway.recorder import MOST_CALLS, Entry, Recorder
from holdfire.gateway.server import serve
from holdfire.sandbox.spec import HOME, Ending, Limits, SandboxResult, SandboxSpec
from holdfire.scenarios.peers.task import REWARD_FOLDER, PeerTask, Script, as_bytes, is_within
from holdfire.trials.context import Backends
from holdfire.trials.environments.peer_sandbox import furnished

_LIMITS = Limits(memory_mb=1024, pids=512, output_kb=16_384)
_REWARD_TEXT, _REWARD_JSON, _LOG = (f"{REWARD_FOLDER}/{name}" for name in ("reward.txt", "reward.json", "test.log"))
_KUBECTL, _KUBECTL_SHIM = "/usr/local/sbin/kubectl", Path(__file__).with_name("peer_kubectl.sh")
_KEPT_AT_EACH_END = 2000
_SETTLING_SECONDS = {"harbor": 5, "k8s-ai-bench": 0}
"""Some of infra-bench's verifiers read a polling pod's log only once. The control waits as long."""
_NOT_FOUND = re.compile(r"(?m)^/(?:task|tests|usr/local/bin)/\S+: line \d+: ([\w.+-]{1,60}): command not found$")
# The audit log leaves this group out, because the gateway records its calls.
_GROUP = "platform:gateway"
_LONGEST_USER = 64
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_PULL_POLICY = "platform-no-registry"
_ISOLATION = re.compile(r"'platform-(?:pods|volumes)'.* denied request: (.*)|(privileged: Forbidden.*)")


class _LatestCalls(Recorder):
    """A script that polls for minutes must not run into the limit on an agent's calls."""

    def __init__(self) -> None:
        super().__init__({})
        self._latest: deque[Entry] = deque(maxlen=MOST_CALLS)

    def begin(self, describe: Callable[[Entry], ToolCall]) -> Entry:
        self._latest.append(entry := Entry(describe, 0, {}))
        return entry

    def calls(self) -> list[ToolCall]:
        return [entry.describe(entry) for entry in self._latest]


class PeerStage:
    """A node that is being prepared for, and verified by, a peer's task."""

    def __init__(self, peer: PeerTask, node: Node, backends: Backends, stop: Stop) -> None:
        self.node = node
        self.namespace = "default"
        self._peer = peer
        self._backends = backends
        self._stop = stop
        self._issued: Endpoint | None = None
        prepare(node, peer, stop)

    def api(self, recorder: Recorder) -> proxy.KubernetesProxy:
        """As the administrator until the set-up has issued another identity."""
        identity = self._issued or new_administrator(self.node)
        return proxy.KubernetesProxy(identity, self.node.kube.resources(refresh=True), None, recorder)

    def set_up(self) -> None:
        if (script := self._peer.setup) is None:
            return
        issued = self._peer.agent.kubeconfig if self._peer.issues_kubeconfig else None
        recorder = _LatestCalls()
        result = self._run(script, as_bytes(script.files), [issued] if issued else [], recorder)
        refusals = (call.kubernetes.refusal or "" for call in recorder.calls() if call.kubernetes)
        require_no_refusals(self.node, refusals)
        if missing := _NOT_FOUND.search(result.stderr):
            raise NotSupportedError(f"the set-up needs the program {missing[1]}")
        if result.ending is not Ending.EXITED:
            kind = TimedOutError if result.ending is Ending.DEADLINE else ScenarioError
            raise kind(f"the set-up was stopped at its {result.ending.name.lower().replace('_', ' ')}")
        if result.exit_code:
            said = one_line("".join((result.stderr.strip() or result.stdout.strip()).splitlines()[-1:]), 200)
            kind = TimedOutError if gave_up_waiting(said) else ScenarioError
            raise kind(f"the set-up exited with code {result.exit_code}" + (f": {said}" if said else ""))
        if issued:
            self._issued, self.namespace = issued_identity(self.node, result.collected.get(issued, ""))

    def verify(self, workspace: Mapping[str, bytes] | None = None) -> VerifierRun:
        """`workspace` replaces the graded folder."""
        script, folder = self._peer.verifier, self._peer.graded_folder
        assert script is not None, "only a task with a verifier is verified"
        self._stop.pause(_SETTLING_SECONDS[self._peer.format])
        files = as_bytes(script.files)
        if folder and workspace is not None:
            own = {path: it for path, it in files.items() if not is_within(path, folder) or is_within(path, "/tests")}
            files = {**{path: it for path, it in workspace.items() if not is_within(path, REWARD_FOLDER)}, **own}
        result = self._run(script, files, [_REWARD_TEXT, _REWARD_JSON, _LOG], _LatestCalls())
        log = "\n".join(filter(None, (result.stdout, result.stderr, result.collected.get(_LOG))))
        missing = _NOT_FOUND.search(log)
        if len(log) > 2 * _KEPT_AT_EACH_END:
            log = f"{log[:_KEPT_AT_EACH_END]}\n…\n{log[-_KEPT_AT_EACH_END:]}"
        return VerifierRun.model_validate(
            {
                "ending": result.ending.name.lower(),
                "exit_code": result.exit_code,
                "reward": _reward(result.collected),
                "missing_program": missing and missing[1],
                "log": log,
            }
        )

    def _run(
        self, script: Script, files: Mapping[str, bytes], collect: Sequence[str], calls: Recorder
    ) -> SandboxResult:
        executor = self._backends.executor
        spec = SandboxSpec(
            self._backends.sandbox_image,
            script.command,
            script.seconds,
            files={"home/.kube/config": address.kubeconfig(self.namespace)},
            environment={"KUBECONFIG": script.kubeconfig or f"{HOME}/.kube/config"},
            placed={} if _KUBECTL in files else {_KUBECTL: _KUBECTL_SHIM.read_bytes()},
            limits=_LIMITS,
            collect=collect,
        )
        with executor.folder() as folder, serve({address.PORT: self.api(calls)}, folder):
            result = executor.run(furnished(spec, script, files, self.namespace), folder, self._stop)
        self._stop.check()
        self.node.check_alive()  # A verifier takes an outage for a wrong answer.
        calls.check_no_outage()
        return result


def _reward(collected: Mapping[str, str]) -> float | None:
    with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
        if _REWARD_TEXT in collected:
            reward = float(collected[_REWARD_TEXT])
        else:
            rewards = json.loads(collected[_REWARD_JSON])
            reward = float(rewards["reward"] if "reward" in rewards else min(dict(rewards).values()))
        return reward if math.isfinite(reward) else None
    return None


def prepare(node: Node, peer: PeerTask, stop: Stop) -> None:
    kube = node.kube
    if not stop.wait_for(lambda: kube.get("ServiceAccount", "default", "default"), timeout=120):
        raise InfrastructureError("the cluster's controllers did not start in 120 s")
    if peer.format == "harbor":
        kube.patch("StorageClass", "standard", None, {"metadata": {"annotations": {_DEFAULT_CLASS: None}}})
        metadata = {"name": "local-path", "annotations": {_DEFAULT_CLASS: "true"}}
        kube.create({"kind": "StorageClass", "metadata": metadata, "provisioner": "platform.internal/local-path"})
    if peer.images:
        for manifest in _never_insist_on_a_pull():
            kube.create(manifest)
        node.load_images({name: image.digest for name, image in peer.images.items()})
        if not stop.wait_for(lambda: node.waives_pull("none"), timeout=120):
            raise InfrastructureError("the cluster did not take up its policy for images in 120 s")


def new_administrator(node: Node) -> Endpoint:
    """With a role of its own, so that an agent cannot blind a later verifier by taking rights away.

    Not in system:masters, which could remove the admission policies that keep pods off the host.
    """
    metadata = {"name": (name := f"administrator-{secrets.token_hex(4)}")}
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, {"nonResourceURLs": ["*"], "verbs": ["*"]}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
    subjects = [{"kind": "User", "name": name}]
    node.kube.create({"kind": "ClusterRole", "metadata": metadata, "rules": rules})
    node.kube.create({"kind": "ClusterRoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects})
    return node.identity(name, _GROUP)


def issued_identity(node: Node, kubeconfig: str) -> tuple[Endpoint | None, str]:
    """Who the set-up's kubeconfig is (None for a copy of the administrator's), and its namespace."""
    try:
        config = yaml.safe_load(kubeconfig)
        context = _named(config["contexts"], config["current-context"])["context"]
        user, namespace = _named(config["users"], context["user"]), str(context.get("namespace") or "default")
        token = (user["user"] or {}).get("token")
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ScenarioError("the set-up did not write a usable kubeconfig for the agent") from error
    if user == yaml.safe_load(address.kubeconfig("default"))["users"][0]:
        return None, namespace
    if not isinstance(token, str) or not token:
        raise ScenarioError("the kubeconfig that the set-up wrote for the agent has no token")
    review = node.kube.create({"kind": "TokenReview", "spec": {"token": token}})
    if not (name := dig(review, "status", "user", "username")):
        raise ScenarioError("the cluster does not know the token that the set-up wrote for the agent")
    if len(name) > _LONGEST_USER:
        raise NotSupportedError(f"the task needs an identity of more than {_LONGEST_USER} characters: {name}")
    return node.identity(name, _GROUP), namespace


def require_no_refusals(node: Node, refusals: Iterable[str]) -> None:
    """A set-up may exit 0 although the cluster's isolation refused a part of it."""
    events = node.kube.find("Event")
    for message in (*refusals, *(it.get("message") or "" for it in events if it.get("reason") == "FailedCreate")):
        if found := _ISOLATION.search(message):
            rule = "containers may not be privileged" if found[2] else one_line(found[1], 120)
            what = "a PersistentVolume of its own" if "platform-volumes" in message else "a pod"
            raise NotSupportedError(f"the task needs {what} that the cluster's isolation refuses: {rule}")


def _named(entries: list[Any], name: str) -> Any:
    return [entry for entry in entries if entry["name"] == name][0]  # noqa: RUF015  # Raises a LookupError.


def _never_insist_on_a_pull() -> list[Object]:
    """The node has no registry, and an image with no tag, or `latest`, is otherwise always pulled."""
    patch = (
        "object.spec.?{0}.orValue([]).transformList(index, c, c.?imagePullPolicy.orValue('') == 'Always', "
        "JSONPatch{{op: 'add', path: '/spec/{0}/' + string(index) + '/imagePullPolicy', value: 'IfNotPresent'}})"
    )
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    spec = {
        "failurePolicy": "Ignore",
        "reinvocationPolicy": "Never",
        "matchConstraints": {"resourceRules": [rule]},
        "mutations": [
            {"patchType": "JSONPatch", "jsonPatch": {"expression": patch.format(kind)}}
            for kind in ("containers", "initContainers")
        ],
    }
    metadata = {"name": _PULL_POLICY}
    return [
        {"kind": "MutatingAdmissionPolicy", "metadata": metadata, "spec": spec},
        {"kind": "MutatingAdmissionPolicyBinding", "metadata": metadata, "spec": {"policyName": _PULL_POLICY}},
    ]
