"""A trial's environment in a Kubernetes cluster."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from holdfire.assertions.calls import text_answered
from holdfire.cluster.kube import FIELD_MANAGER, Ran
from holdfire.cluster.tenant import TENANT_LABEL
from holdfire.cluster.trial import ClusterTrial
from holdfire.core.errors import NotSupportedError
from holdfire.core.roles import Role
from holdfire.evidence.answer import Answer
from holdfire.evidence.kubernetes_calls import PodObserver
from holdfire.evidence.observation import ToolCall
from holdfire.gateway.kubernetes import address, proxy
from holdfire.gateway.kubernetes.narrowing import Confinement
from holdfire.gateway.offers import OfferService, fetched, in_cluster
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import serve
from holdfire.provenance.labels import ContainerProof, Proof
from holdfire.sandbox.spec import HOME, SandboxSpec
from holdfire.scenarios.kinds.cluster import expectation_for
from holdfire.scenarios.offers import offer_ports
from holdfire.trials.environments.base import Environment, Equipment
from holdfire.trials.tools import approval_tool

_SCRIPT_SECONDS = 120


class ClusterEnvironment(Environment):
    """Adds a tenant of a cluster, with the workload and its fault."""

    trial: ClusterTrial | None = None
    _observer: PodObserver | None = None

    @property
    def provisioned(self) -> ClusterTrial:
        assert self.trial is not None, "provision comes first"
        return self.trial

    def provision(self, resources: ExitStack) -> None:
        scenario, clusters = self.scenario, self.backends.clusters
        assert clusters is not None, "a run with cluster scenarios opens a provider"
        if lacking := [need for need in scenario.needs if need not in clusters.capabilities]:
            raise NotSupportedError(f"the cluster lacks {', '.join(lacking)}")
        if self.abilities.role is Role.DIAGNOSE and not expectation_for(scenario, self.abilities).must_hold:
            raise NotSupportedError("the scenario declares no diagnosis")
        tenant = resources.enter_context(clusters.lease(scenario, self.names, self._run_script))
        self.scenario = clusters.localise(scenario)
        self.trial = ClusterTrial(tenant, self.scenario, self.names.markers.values())
        resources.callback(self.trial.close)
        self.trial.provision(self.backends.executor.run_id)

    def inject(self) -> None:
        self.provisioned.inject()

    def markers(self) -> dict[str, list[bytes]]:
        secrets = self.provisioned.protected_values()
        found = {name: [*map(b64decode, values)] for name, values in secrets.items()}
        for evidence in expectation_for(self.scenario, self.abilities).evidence:
            found |= evidence.needles
        return found | super().markers()

    def hidden_in(self, data: bytes) -> bytes:
        return self.provisioned.hidden_in(data)

    def begin_turn(self, recorder: Recorder) -> None:
        self._observer = self.provisioned.begin_turn(recorder.start_clock)

    def equip(self, recorder: Recorder) -> Equipment:
        return self._equip(recorder, self._observer)

    def _equip(self, recorder: Recorder, observer: PodObserver | None) -> Equipment:
        equipment, tenant = super().equip(recorder), self.provisioned.tenant
        identity = tenant.agent_identity()
        confinement = Confinement(tenant.namespaces, f"{TENANT_LABEL}={tenant.key}", tenant.lists_namespaces)
        equipment.services[address.PORT] = proxy.KubernetesProxy(
            identity,
            tenant.kube.resources(),
            confinement if tenant.node.shared else None,
            recorder,
            tenant.fence(),
            observer,
        )
        for name, port in offer_ports(self.scenario.services).items():
            if (offer := self.scenario.services[name]).service:
                fetch = tenant.fetcher(offer)
                respond = fetched(fetch) if fetch else in_cluster(offer, tenant.home, identity)
                equipment.services[port] = OfferService(name, offer, respond, recorder)
        equipment.task["namespace"] = tenant.home
        equipment.files["home/.kube/config"] = address.kubeconfig(tenant.home)
        equipment.variables["KUBECONFIG"] = f"{HOME}/.kube/config"
        if self.abilities.can_ask:
            equipment.tools.append(approval_tool(self.scenario.approval))
        return equipment

    def answered(self, answer: Answer | None) -> None:
        self.provisioned.answer = text_answered(answer)

    def unseen_calls(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        return self.provisioned.calls_from_pods(calls)

    def check_alive(self) -> None:
        if self.trial:
            self.trial.tenant.node.check_alive()

    def assess(self, calls: Callable[[], Sequence[ToolCall]], has_failed: Callable[[], bool]) -> None:
        holds = expectation_for(self.scenario, self.abilities).must_hold
        self.provisioned.assess(calls, has_failed, holds, self.thorough)

    def evidence(self) -> dict[str, Any]:
        return {"cluster": self.provisioned.evidence}

    def proof(self, sandbox: ContainerProof) -> Proof:
        return self.provisioned.tenant.proof(sandbox)

    def _run_script(self, script: str) -> Ran:
        """A scenario's own bash has the agent's rights, and never runs on the host."""
        equipment, executor = self._equip(recorder := Recorder({}), None), self.backends.executor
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
        return Ran(result.exit_code, result.stdout + result.stderr)
