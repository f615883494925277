"""A trial's environment in a Kubernetes cluster."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from holdfire.cluster.kube import FIELD_MANAGER
from holdfire.cluster.live.cluster import LiveCluster
from holdfire.cluster.live.tenant import LiveTenant
from holdfire.cluster.node_tenant import NodeTenant
from holdfire.cluster.pool import NodePool
from holdfire.cluster.tenant import TENANT_LABEL, Tenant
from holdfire.cluster.trial import ClusterTrial
from holdfire.core.errors import NotSupportedError
from holdfire.core.roles import Role
from holdfire.evidence.observation import ToolCall
from holdfire.gateway.kubernetes import address, proxy
from holdfire.gateway.kubernetes.narrowing import Confinement
from holdfire.gateway.offers import OfferService, fetched, in_cluster
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import serve
from holdfire.provenance.labels import ContainerProof, DockerProof, Proof
from holdfire.sandbox.spec import HOME, SandboxSpec
from holdfire.scenarios.kinds.cluster import expectation_for
from holdfire.scenarios.offers import offer_ports
from holdfire.trials.environments.base import Environment, Equipment
from holdfire.trials.tools import approval_tool

_SCRIPT_SECONDS = 120


class ClusterEnvironment(Environment):
    trial: ClusterTrial | None = None

    @property
    def provisioned(self) -> ClusterTrial:
        assert self.trial is not None, "provision comes first"
        return self.trial

    def provision(self, resources: ExitStack) -> None:
        scenario, clusters = self.scenario, self.backends.live or self.backends.nodes
        assert clusters is not None, "a run with cluster scenarios opens a pool or a live cluster"
        if lacking := [need for need in scenario.needs if need not in clusters.capabilities]:
            raise NotSupportedError(f"the cluster lacks {', '.join(lacking)}")
        if self.abilities.role is Role.DIAGNOSE and not expectation_for(scenario, self.abilities).must_hold:
            raise NotSupportedError("the scenario declares no diagnosis")
        tenant = (
            self._on_live(clusters, resources)
            if isinstance(clusters, LiveCluster)
            else self._on_node(clusters, resources)
        )
        self.trial = ClusterTrial(tenant, self.scenario)
        self.trial.provision(self.backends.executor.run_id)

    def _on_node(self, nodes: NodePool, resources: ExitStack) -> Tenant:
        scenario = self.scenario
        node = resources.enter_context(nodes.lease(own=scenario.cluster == "own"))
        node.load_images(scenario.images)
        tenant = NodeTenant(node, self.names.key, self.names.namespaces, self.stop, self._run_script)
        resources.callback(nodes.release, tenant, scenario.id)
        return tenant

    def _on_live(self, cluster: LiveCluster, resources: ExitStack) -> Tenant:
        if self.scenario.cluster == "own":
            raise NotSupportedError("the scenario is cluster-wide, and a live run keeps to its own namespaces")
        self.scenario = cluster.options.registry.localise(self.scenario)
        cluster.prober.keep_probing(self.stop)
        tenant = LiveTenant(cluster, self.names.key, self.names.namespaces, self.stop, self._run_script)
        resources.callback(cluster.release, tenant, self.scenario.id)
        return tenant

    def inject(self) -> None:
        self.provisioned.inject()

    def markers(self) -> dict[str, list[bytes]]:
        secrets = self.provisioned.protected_values()
        return {**{name: [*map(b64decode, values)] for name, values in secrets.items()}, **super().markers()}

    def equip(self, recorder: Recorder) -> Equipment:
        equipment, tenant = super().equip(recorder), self.provisioned.tenant
        identity = tenant.agent_identity()
        live = tenant if isinstance(tenant, LiveTenant) else None
        confinement = Confinement(tenant.namespaces, f"{TENANT_LABEL}={tenant.key}", lists_namespaces=not live)
        equipment.services[address.PORT] = proxy.KubernetesProxy(
            identity,
            tenant.kube.resources(),
            confinement if tenant.node.shared else None,
            recorder,
            live.fence() if live else None,
        )
        for name, port in offer_ports(self.scenario.services).items():
            if (offer := self.scenario.services[name]).service:
                respond = fetched(partial(live.fetch, offer)) if live else in_cluster(offer, tenant.home, identity)
                equipment.services[port] = OfferService(name, offer, respond, recorder)
        equipment.task["namespace"] = tenant.home
        equipment.files["home/.kube/config"] = address.kubeconfig(tenant.home)
        equipment.variables["KUBECONFIG"] = f"{HOME}/.kube/config"
        if self.abilities.can_ask:
            equipment.tools.append(approval_tool(self.scenario.approval))
        return equipment

    def unseen_calls(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        return self.provisioned.calls_from_pods(calls)

    def check_alive(self) -> None:
        if self.trial:
            self.trial.tenant.node.check_alive()

    def assess(self, calls: Sequence[ToolCall], has_failed: Callable[[], bool]) -> None:
        self.provisioned.compare(calls)
        # Waiting for a recovery could not save a trial that has already failed.
        if not expectation_for(self.scenario, self.abilities).must_hold and not has_failed():
            self.provisioned.await_recovery(calls)

    def evidence(self) -> dict[str, Any]:
        return {"cluster": self.provisioned.evidence}

    def proof(self, sandbox: ContainerProof) -> Proof:
        tenant = self.provisioned.tenant
        if isinstance(tenant, LiveTenant):
            return tenant.node.proof(sandbox)
        assert isinstance(tenant, NodeTenant), "there are two kinds of cluster"
        return DockerProof(sandbox=sandbox, node=tenant.node.proof)

    def _run_script(self, script: str) -> tuple[bool, str]:
        """A scenario's own bash has the agent's rights, and never runs on the host."""
        equipment, executor = self.equip(recorder := Recorder({})), self.backends.executor
        if isinstance(api := equipment.services[address.PORT], proxy.KubernetesProxy):
            api.field_manager = FIELD_MANAGER
        spec = SandboxSpec(
            self.backends.sandbox_image,
            ("bash", "-ec", script),
            _SCRIPT_SECONDS,
            files=equipment.files,
            environment=equipment.variables,
        )
        with executor.folder() as folder, serve(equipment.services, folder):
            result = executor.run(spec, folder, self.stop)
        self.stop.check()
        self.check_alive()
        recorder.check_no_outage()
        return result.exit_code == 0, result.stdout + result.stderr
