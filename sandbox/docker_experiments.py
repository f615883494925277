"""Runs a plan in a container of its own, with no gateway at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from holdfire.core.errors import InvalidInputError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.evidence.claim_execution import Reading
from holdfire.provenance.labels import ContainerProof, DockerProof, Label, Proof
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.experiment import RUNNER, Bundle, Outcome, readings_in
from holdfire.sandbox.spec import TRIAL_FOLDER, SandboxResult, SandboxSpec

_LIST_MISSING = "import sys, importlib.util as u; print(*(name for name in sys.argv[1:] if not u.find_spec(name)))"
_CHECK_SECONDS = 60


@dataclass(frozen=True)
class DockerExperiments:
    """Runs the code of a claim's plan in a local Docker sandbox."""

    executor: DockerExecutor
    image: str
    label: ClassVar[Label] = Label.DOCKER_LOCAL

    def run(self, bundle: Bundle, stop: Stop) -> Outcome:
        command = ("python3", "-I", f"{TRIAL_FOLDER}/{RUNNER}", *bundle.arguments)
        files = {name: text.encode() for name, text in bundle.files.items()}
        result = self._run(SandboxSpec(self.image, command, bundle.deadline_seconds, files=files), stop)
        readings = readings_in(result.stdout, bundle) if result.exit_code == 0 else []
        problem = f"the sandbox ended with no result: {result.ending.name.lower().replace('_', ' ')}"
        broken = Reading(exit_code=result.exit_code, stdout=result.stdout, stderr=result.stderr, problem=problem)
        return Outcome("docker", result.proof.container_id, readings or [broken], result.proof)

    def proof(self, outcome: Outcome | None, agent: ContainerProof | None) -> Proof | None:
        experiment = outcome.container if outcome else None
        if agent:
            return DockerProof(sandbox=agent, experiment=experiment)
        return DockerProof(sandbox=experiment) if experiment else None

    def require_packages(self, packages: Sequence[str], stop: Stop) -> None:
        """Otherwise a missing package would look like the plan's own failure."""
        command = ("python3", "-I", "-c", _LIST_MISSING, *packages)
        result = self._run(SandboxSpec(self.image, command, _CHECK_SECONDS), stop)
        if lacking := ", ".join(result.stdout.split()) if result.exit_code == 0 else "a working python3":
            raise InvalidInputError(
                f"The image {self.image} lacks {one_line(lacking)}.",
                "Give an image with python3 and every allowed package, and name each package as it is imported.",
            )

    def _run(self, spec: SandboxSpec, stop: Stop) -> SandboxResult:
        with self.executor.folder() as folder:
            result = self.executor.run(spec, folder, stop)
        stop.check()
        return result
