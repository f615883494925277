"""A trial's part of the embedded node."""

from contextlib import suppress
from dataclasses import dataclass

from holdfire.cluster.audit import AuditReader
from holdfire.cluster.ingress import start_ingress
from holdfire.cluster.inspector import Inspector
from holdfire.cluster.node import Node
from holdfire.cluster.tenant import BATCH_LABEL, TENANT_LABEL, Tenant
from holdfire.core.endpoint import Endpoint
from holdfire.core.errors import HoldfireError
from holdfire.evidence.manifests import Object
from holdfire.provenance.labels import ContainerProof, DockerProof, Proof

_RUNNING_KINDS = (
    *("CronJob", "Job", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController"),
    *("Pod", "Service"),
)
_CUSTOM_ROLE = "custom-resource-operator"


@dataclass
class NodeTenant(Tenant):
    """A trial on an embedded node: namespaces with quotas on a shared one, or all of one of its own."""

    node: Node
    ingress_image: str | None = None

    def open(self, run_id: str) -> None:
        # Only now, when the audit log is being read: the controller's requests must be known as not the agent's.
        if self.ingress_image:
            start_ingress(self.node, self.ingress_image, self.stop)
        labels = {TENANT_LABEL: self.key, BATCH_LABEL: run_id}
        for namespace in self.namespaces:
            # A fixed name, such as `default`, may be there already.
            make = self.kube.create if self.node.shared else self.kube.apply
            make({"kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})
            self.kube.apply({"kind": "ServiceAccount", "metadata": {"name": "default"}}, namespace)
            if self.node.shared:
                self.kube.create(self._binding("RoleBinding", "operator"), namespace)
                self._limit(namespace)
        if self.node.shared:
            rule = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list", "watch"]}
            rules = [{**rule, "resourceNames": self.namespaces}]
            self.kube.create({"kind": "ClusterRole", "metadata": {"name": self.user}, "rules": rules})
            self.kube.create(self._binding("ClusterRoleBinding", self.user))
            self._await_quotas()
        else:
            for role in ("operator", "cluster-operator"):
                self.kube.create(self._binding("ClusterRoleBinding", role))

    def follow_scenario(self) -> None:
        """Custom resources are the agent's to change, as the built-in ones are."""
        specs = [] if self.node.shared else [it["spec"] for it in self.kube.find("CustomResourceDefinition")]
        rules = [
            {"apiGroups": [it["group"]], "resources": [plural, f"{plural}/scale"], "verbs": ["*"]}
            for it in specs
            for plural in [it["names"]["plural"]]
        ]
        if rules:
            self.kube.apply({"kind": "ClusterRole", "metadata": {"name": _CUSTOM_ROLE}, "rules": rules})
            self.kube.apply(self._binding("ClusterRoleBinding", _CUSTOM_ROLE))

    def agent_identity(self) -> Endpoint:
        return self.node.identity(self.user, "operators")

    def proof(self, sandbox: ContainerProof) -> Proof:
        return DockerProof(sandbox=sandbox, node=self.node.proof)

    def audit(self) -> AuditReader:
        return AuditReader(self.node, self.namespaces)

    def inspector(self) -> Inspector:
        return Inspector(self.node)

    def close(self) -> None:
        """Stops the trial's pods and Services. Whatever is left goes with the node.

        The namespaces stay. Kubelet sends its events one at a time, and each that names a missing namespace costs it
        50 ms. A backlog of those would keep later trials from seeing their own events.
        """
        if not self.node.shared:
            return
        with suppress(HoldfireError):
            for kind in ("ClusterRoleBinding", "ClusterRole"):
                self.kube.delete(kind, self.user)
            for namespace in self.namespaces:
                for kind in _RUNNING_KINDS:
                    self.kube.send(
                        "DELETE", self.kube.resource(kind).path(namespace), {"propagationPolicy": "Background"}
                    )

    def _binding(self, kind: str, role: str) -> Object:
        return {
            "kind": kind,
            "metadata": {"name": role},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "User", "name": self.user}],
        }
