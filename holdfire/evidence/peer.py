"""What a trial of another benchmark's task leaves behind."""

from typing import Literal

from holdfire.core.model import Model


class PeerImage(Model):
    """An image that the task ran in."""

    digest: str
    substitute: str | None = None
    """What the user named in place of the image that the task wants."""


class VerifierRun(Model):
    """How one run of the task's own verifier ended, and what it said."""

    ending: Literal["exited", "deadline", "output_limit", "memory_limit"]
    exit_code: int | None = None
    reward: float | None = None
    """None if it wrote none that is a number."""
    missing_program: str | None = None
    """One that it called and the sandbox lacks."""
    log: str = ""
    """Both ends of a long one."""


class PeerEvidence(Model):
    """The images that another benchmark's task used, and what its verifier found with and without the agent."""

    schema_version: Literal[1] = 1
    images: dict[str, PeerImage] = {}
    workspace_changed: bool = False
    workspace_problem: str | None = None
    """Why the agent's files could not be handed to the verifier."""
    verifier: VerifierRun | None = None
    control: VerifierRun | None = None
    """The same verifier on another fresh cluster, after the set-up and no agent. Only a pass needs it."""
