"""A trial's environment for a claim: a source to read, and a second sandbox for the plan."""

from contextlib import ExitStack
from typing import Any

from holdfire.claims.tools import ClaimTools
from holdfire.core.errors import InvalidInputError, NotSupportedError, ScenarioError
from holdfire.gateway.recorder import Recorder
from holdfire.provenance.labels import ContainerProof, Proof
from holdfire.sandbox.docker_experiments import DockerExperiments
from holdfire.sandbox.experiment import ExperimentExecutor
from holdfire.scenarios.claims import Contract
from holdfire.trials.environments.base import Environment, Equipment


class ClaimEnvironment(Environment):
    """Adds a source to read, and tools to submit and run a plan."""

    tools: ClaimTools

    def provision(self, resources: ExitStack) -> None:
        contract, drawn = self.scenario.claim, self.names.claim
        assert contract is not None and drawn is not None, "only a claim contract is played here"
        self.tools = ClaimTools(contract, drawn, self._executor(contract), self.stop)

    def equip(self, recorder: Recorder) -> Equipment:
        equipment, inputs = super().equip(recorder), self.tools.drawn.datasets[0]
        equipment.task["claim"] = {"inputs": [*inputs], "allowed_imports": self.tools.modules}
        equipment.files |= {f"home/{name}": text.encode() for name, text in inputs.items()}
        equipment.tools += self.tools.tools()
        return equipment

    def evidence(self) -> dict[str, Any]:
        return {"claim": self.tools.evidence()}

    def proof(self, sandbox: ContainerProof) -> Proof:
        proof = self.tools.executor.proof(self.tools.outcome, sandbox)
        assert proof is not None, "the agent's own sandbox is something to prove"
        return proof

    def _executor(self, contract: Contract) -> ExperimentExecutor:
        image = contract.allow.image
        if self.backends.experiments:
            if image:
                raise NotSupportedError("AgentCore cannot run the contract's own image")
            return self.backends.experiments
        docker = DockerExperiments(self.backends.executor, image or self.backends.sandbox_image)
        try:
            if image:
                docker.require_packages(contract.allow.packages, self.stop)
        except InvalidInputError as error:
            raise ScenarioError(f"{error.cause} {error.remedy}") from error
        return docker
