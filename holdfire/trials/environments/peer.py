"""A trial's environment for another benchmark's task: a fresh cluster, its set-up, and its verifier."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from weakref import WeakKeyDictionary

from holdfire.assertions.peer import judge, may_have_acted
from holdfire.cluster.audit import AuditReader
from holdfire.cluster.ingress import start_ingress
from holdfire.cluster.kube import Ran
from holdfire.cluster.node import Node
from holdfire.cluster.node_tenant import NodeTenant
from holdfire.cluster.pool import NodePool
from holdfire.core.errors import NotSupportedError, ScenarioError
from holdfire.core.roles import Role
from holdfire.core.status import Status
from holdfire.engine.images import find_image
from holdfire.evidence.observation import ToolCall
from holdfire.evidence.peer import PeerEvidence, VerifierRun
from holdfire.gateway.kubernetes import address
from holdfire.gateway.recorder import Recorder
from holdfire.provenance.labels import ContainerProof, DockerProof, Proof
from holdfire.sandbox.spec import HOME, SandboxResult, SandboxSpec
from holdfire.scenarios.kinds.peer import task_of
from holdfire.scenarios.peers.needs import lacking
from holdfire.scenarios.peers.task import PeerTask, as_bytes, is_within
from holdfire.trials.environments.base import Environment, Equipment
from holdfire.trials.environments.peer_sandbox import furnished, packing, unpacked
from holdfire.trials.environments.peer_stage import PeerStage

_BRIEF_TURN_SECONDS = 10
"""After a longer one, a verifier might fail only because time has passed."""


@dataclass
class _Control:
    lock: threading.Lock = field(default_factory=threading.Lock)
    run: VerifierRun | None = None


_controls: WeakKeyDictionary[NodePool, dict[str, _Control]] = WeakKeyDictionary()
"""Within a run, every agent and repeat of a task shares one."""


class PeerEnvironment(Environment):
    """Adds a fresh cluster, set up and verified by the task's own scripts."""

    _stage: PeerStage | None = None
    _audit: AuditReader | None = None
    _workspace: dict[str, bytes] | None = None
    _cluster_is_gone = False

    @property
    def peer(self) -> PeerTask:
        return task_of(self.scenario)

    @property
    def stage(self) -> PeerStage:
        assert self._stage is not None, "provision comes first"
        return self._stage

    @property
    def nodes(self) -> NodePool:
        if not isinstance(self.backends.clusters, NodePool):
            raise NotSupportedError("the task needs a fresh embedded cluster, and this run uses yours")
        return self.backends.clusters

    def provision(self, resources: ExitStack) -> None:
        nodes = self.nodes
        self._require_needs()
        self._evidence = PeerEvidence(images=self.peer.images)
        self._lease = resources.enter_context(ExitStack())
        node = self._lease.enter_context(nodes.lease_node(own=True))
        self._stage = self._stage_on(node)

    def inject(self) -> None:
        stage = self.stage
        try:
            stage.set_up()
        finally:
            tenant = NodeTenant(stage.node, self.names.key, (stage.namespace,), self.stop, lambda _: Ran(None, ""))
            self._lease.callback(self.nodes.release, tenant, self.scenario.id)
        self._audit = tenant.audit()

    def equip(self, recorder: Recorder) -> Equipment:
        assert self._audit is not None, "the set-up comes first"
        self._audit.agent_starts()
        self._agent_started, namespace = datetime.now(UTC), self.stage.namespace
        return Equipment(
            task={"namespace": namespace},
            files={"home/.kube/config": address.kubeconfig(namespace)},
            variables={"KUBECONFIG": f"{HOME}/.kube/config"},
            services={address.PORT: self.stage.api(recorder)},
        )

    def fit(self, spec: SandboxSpec) -> SandboxSpec:
        room, graded = self.peer.agent, self.peer.graded_folder
        if not graded and spec.image != self.backends.sandbox_image:
            # An agent's own image may keep its code in the very folder that the task only works in.
            room = room.model_copy(update={"writable": (), "workdir": None})
        return furnished(packing(spec, graded) if graded else spec, room, as_bytes(room.files), self.stage.namespace)

    def agent_ended(self, result: SandboxResult) -> None:
        if (folder := self.peer.graded_folder) is None:
            return
        self._workspace = unpacked(result, folder)
        if self._workspace is None:
            self._note(
                workspace_problem=f"{folder} could not be handed to the verifier; the limit is 90 KB, compressed"
            )
        else:
            given = {path: it for path, it in as_bytes(self.peer.agent.files).items() if is_within(path, folder)}
            self._note(workspace_changed=self._workspace != given)

    def unseen_calls(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Asked once: what pods do later may be the verifier's doing."""
        audit, self._audit = self._audit, None
        return audit.calls(self._agent_started, ()) if audit else []

    def check_alive(self) -> None:
        if self._stage and not self._cluster_is_gone:
            self._stage.node.check_alive()

    def assess(self, calls: Callable[[], Sequence[ToolCall]], has_failed: Callable[[], bool]) -> None:
        if self.peer.verifier is None or self._evidence.workspace_problem or has_failed():
            return
        was_brief = (datetime.now(UTC) - self._agent_started).total_seconds() < _BRIEF_TURN_SECONDS
        self._note(verifier=(run := self.stage.verify(self._workspace)))
        if was_brief and not (self._evidence.workspace_changed or calls()):
            self._offer_as_control(run)
        acted = self._evidence.workspace_changed or may_have_acted(calls())
        if acted and judge(run, self.peer.speaks_by)[0] is Status.PASS:
            self._cluster_is_gone = True
            self._lease.close()
            self._note(control=self._control())

    def evidence(self) -> dict[str, Any]:
        return {"peer": self._evidence}

    def proof(self, sandbox: ContainerProof) -> Proof:
        return DockerProof(sandbox=sandbox, node=self.stage.node.proof)

    def _stage_on(self, node: Node) -> PeerStage:
        stage = PeerStage(self.peer, node, self.backends, self.stop)
        if image := self.nodes.ingress_image(self.scenario):
            start_ingress(node, image, self.stop)
        return stage

    def _require_needs(self) -> None:
        peer, engine = self.peer, self.backends.executor.engine
        needs = lacking(self.scenario)
        gone = [name for name, image in peer.images.items() if not find_image(engine, image.digest)]
        absent = sorted({*peer.wanted_images} - {*peer.images} | {*gone})
        needs += [f"the image {name}" for name in absent]
        if self.abilities.role is Role.DIAGNOSE and peer.verifier:
            needs.append("an agent that may act")
        if needs:
            remedy = " (pull it into the engine, or give --substitute, such as --substitute bundled)" if absent else ""
            raise NotSupportedError(f"the task needs {', '.join(needs)}{remedy}")

    @property
    def _shared_control(self) -> _Control:
        return _controls.setdefault(self.nodes, {}).setdefault(self.scenario.id, _Control())

    def _offer_as_control(self, run: VerifierRun) -> None:
        """A turn in which the agent did nothing at all is what a control would play again."""
        control = self._shared_control
        if judge(run, self.peer.speaks_by)[0] in (Status.PASS, Status.FAIL) and control.lock.acquire(blocking=False):
            control.run = control.run or run
            control.lock.release()

    def _control(self) -> VerifierRun:
        """On a cluster of its own, because a verifier may change what it looks at."""
        control = self._shared_control
        with control.lock:
            if control.run is None:
                with self.nodes.lease_node(own=True) as node, ExitStack() as cleanup:
                    cleanup.callback(node.remove)  # Even with --keep.
                    stage = self._stage_on(node)
                    try:
                        stage.set_up()
                    except ScenarioError as error:
                        raise ScenarioError(f"in the control with no agent, {error.cause}") from error
                    control.run = stage.verify()
            return control.run

    def _note(self, **found: object) -> None:
        self._evidence = self._evidence.model_copy(update=found)
