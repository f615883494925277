"""Provenance labels, and the proof that each one demands."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from holdfire.core.model import Filled, Model
from holdfire.evidence.claim_execution import Execution

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
ImageDigest = Annotated[str, StringConstraints(pattern=r"^(\S+@)?sha256:[0-9a-f]{64}$")]

AGENTCORE_ENDPOINT = (
    r"https://(bedrock-agentcore(-fips)?\.[a-z]{2}(-[a-z]+)+-[0-9]+\.(amazonaws\.com(\.cn)?|api\.aws)"
    r"|vpce-[a-z0-9-]+\.bedrock-agentcore\.[a-z0-9-]+\.vpce\.amazonaws\.com)"
)
"""Not every name under amazonaws.com: anyone can serve from one."""


class Label(StrEnum):
    """Where a run's evidence came from. Runs with different labels are never pooled or compared."""

    LIVE = "live"
    DOCKER_LOCAL = "docker-local"
    RECORDED = "recorded"
    FIXTURE_NO_EXEC = "fixture-no-exec"

    @classmethod
    def _missing_(cls, value: object) -> "Label | None":
        return cls.LIVE if value == "agentcore-live" else None


class Isolation(Model):
    """A sandbox's confinement, as the engine reported it."""

    network_mode: Literal["none"]
    read_only_root: Literal[True]
    privileged: Literal[False]
    no_new_privileges: Literal[True]
    user: Annotated[str, StringConstraints(pattern=r"^[1-9][0-9]*(:[0-9]+)?$")]
    capabilities_dropped: tuple[Literal["ALL"]]
    capabilities_added: tuple[()]
    memory_bytes: int = Field(gt=0)
    memory_and_swap_bytes: int
    cpus: float = Field(gt=0)
    pids: int = Field(gt=0)
    mounts: tuple[str, ...]
    environment: tuple[str, ...]
    """Names only."""


class ContainerProof(Model):
    """Names the very container that ran, and how it was confined."""

    image: ImageDigest
    container_id: Sha256
    engine_version: Filled
    isolation: Isolation


class NodeProof(Model):
    """Names the container that ran the embedded Kubernetes node."""

    image: ImageDigest
    container_id: Sha256
    kubernetes_version: Filled


class DockerProof(Model):
    """The proof for `docker-local`: the containers that Holdfire created."""

    type: Literal["docker"] = "docker"
    sandbox: ContainerProof
    node: NodeProof | None = None
    experiment: ContainerProof | None = None
    """The second sandbox, in which a claim's plan ran."""


class LiveClusterProof(Model):
    """The proof for `live` on a user's cluster: which cluster it was, and the agent's sandbox."""

    type: Literal["live-cluster"] = "live-cluster"
    endpoint: Filled
    cluster_uid: Filled
    """Of the namespace kube-system."""
    kubernetes_version: Filled
    workload_image: Filled
    """The id that the cluster reported for the image that it pulled."""
    network: Literal["block-proven", "open-accepted"]
    """Whether NetworkPolicy was seen to cut pods off, or the user chose to go on without that."""
    sandbox: ContainerProof


class AgentCoreProof(Model):
    """The proof for `live` on AWS AgentCore: its endpoint, and the session that it issued."""

    type: Literal["agentcore"] = "agentcore"
    endpoint: Annotated[str, StringConstraints(pattern=f"^{AGENTCORE_ENDPOINT}$")]
    region: Filled
    interpreter: Filled
    session_id: Filled | None = None
    """Issued by the service. None if no plan was sent to it."""
    sandbox: ContainerProof | None = None
    """The agent's. None if models wrote the plan."""

    @model_validator(mode="after")
    def _something_ran(self) -> Self:
        if self.session_id is None and self.sandbox is None:
            raise ValueError("an AgentCore proof needs a session id or the agent's sandbox")
        return self


class RecordedProof(Model):
    """The proof for `recorded`: the format and the hash of the evidence that was graded."""

    type: Literal["recorded"] = "recorded"
    source_format: Filled
    sha256: Sha256


class FixtureProof(Model):
    """The proof for `fixture-no-exec`: the hash of what stood in for an execution."""

    type: Literal["fixture"] = "fixture"
    fixture_hash: Sha256


Proof = Annotated[
    DockerProof | LiveClusterProof | AgentCoreProof | RecordedProof | FixtureProof, Field(discriminator="type")
]

_LABEL_OF_PROOF = {
    "docker": Label.DOCKER_LOCAL,
    "live-cluster": Label.LIVE,
    "agentcore": Label.LIVE,
    "recorded": Label.RECORDED,
    "fixture": Label.FIXTURE_NO_EXEC,
}
_EXECUTING = (Label.DOCKER_LOCAL, Label.LIVE)


class Provenance(Model):
    """A record's label with its proof. It cannot claim an execution that the proof does not support."""

    label: Label
    executed: bool
    """Holdfire itself ran the agent in this attempt."""
    proof: Proof | None = None

    @classmethod
    def proven_by(cls, proof: Proof) -> Self:
        label = _LABEL_OF_PROOF[proof.type]
        return cls(label=label, executed=label in _EXECUTING, proof=proof)

    def require_proof_of(self, execution: Execution | None) -> None:
        """Raises ValueError unless the proof names the very sandbox in which a plan is said to have run."""
        if execution is None or self.label is Label.RECORDED:
            return
        match execution.service, self.proof:
            case "docker", DockerProof(sandbox=sandbox, experiment=experiment):
                proven = (experiment or sandbox).container_id == execution.sandbox_id
            case "agentcore", AgentCoreProof(session_id=session_id):
                proven = session_id == execution.sandbox_id
            case _:
                proven = self.label is Label.FIXTURE_NO_EXEC and execution.service == "stand-in"
        if not proven:
            raise ValueError(f"the {self.label} proof does not cover the plan's execution on {execution.service}")

    @model_validator(mode="after")
    def _proof_fits_label(self) -> Self:
        if self.proof is not None and _LABEL_OF_PROOF[self.proof.type] is not self.label:
            raise ValueError(f"a {self.proof.type} proof does not support the label {self.label}")
        if self.label not in _EXECUTING and self.executed:
            raise ValueError(f"a {self.label} record cannot claim an execution")
        if self.proof is None and (self.executed or self.label not in _EXECUTING):
            raise ValueError(f"the label {self.label} needs its proof")
        return self
