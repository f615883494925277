"""Makes a fresh embedded cluster what a peer's task takes for granted, and gives out its identities."""

import re
import secrets
from collections.abc import Iterable
from typing import Any

import yaml

from holdfire.cluster.node import Node
from holdfire.core.endpoint import Endpoint
from holdfire.core.errors import InfrastructureError, NotSupportedError, ScenarioError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.evidence.manifests import Object, dig
from holdfire.gateway.kubernetes import address
from holdfire.scenarios.peers.task import PeerTask

# The audit log leaves this group out, because the gateway records its calls.
_GROUP = "platform:gateway"
_LONGEST_USER = 64
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_PULL_POLICY = "platform-no-registry"
_PULLING_POD = {
    "kind": "Pod",
    "metadata": {"name": "admission-test"},
    "spec": {"containers": [{"name": "c", "image": "none", "imagePullPolicy": "Always"}]},
}
_ISOLATION = re.compile(r"'platform-(?:pods|volumes)'.* denied request: (.*)|(privileged: Forbidden.*)")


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

        def in_force() -> bool:
            pod = kube.create(_PULLING_POD, "default", dry_run=True)
            return bool(pod["spec"]["containers"][0]["imagePullPolicy"] != "Always")

        if not stop.wait_for(in_force, timeout=120):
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
