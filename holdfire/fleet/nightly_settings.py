"""The `nightly` section of a fleet file."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from holdfire.core.model import Model, as_list
from holdfire.evidence.claim_execution import ExecutorName
from holdfire.fleet.fields import refusal
from holdfire.grading.policy import Stated


class NightlySettings(Model):
    """Paths are relative to the fleet file."""

    repeats: int = Field(default=3, ge=1, le=10_000)
    jobs: int | None = Field(default=None, ge=1, le=256, description="Trials at a time.")
    policy: Stated | None = Field(default=None, description="By default policy.yaml, if there is one.")
    baselines: Stated | None = Field(default=None, description="A folder or s3://. By default in the home.")
    history: Stated | None = Field(default=None, description="A folder or s3://. By default in the home.")
    export: Stated | None = Field(default=None, description="A folder or s3://. By default nothing is exported.")
    signing_key: Stated | None = Field(default=None, description="An Ed25519 private key that signs the exports.")
    webhook_variable: Stated | None = Field(default=None, description="The variable that holds a webhook's URL.")
    webhook_secret: Stated | None = Field(default=None, description="The Secret block that holds a webhook's URL.")
    notification_block: Stated | None = Field(default=None, description="A Prefect block, as TYPE/NAME.")
    prune_after_days: float | None = Field(default=None, gt=0, le=36_500, description="By default runs are kept.")
    executor: ExecutorName = "docker"
    kube_context: Stated | None = None
    kubeconfig: Stated | None = None
    registry: Stated | None = None
    accept_open_network: bool = False
    substitutes: Annotated[tuple[Stated, ...], BeforeValidator(as_list)] = ()
    dask: Stated | None = Field(default=None, description="A scheduler's address, or a number of local workers.")

    @model_validator(mode="after")
    def _names_hold_no_secret(self) -> Self:
        """Not field by field, where the message would repeat a URL that was pasted by mistake."""
        for key, pattern, remedy in (
            ("webhook_variable", r"[A-Za-z_]\w*", "Put the URL in an environment variable, and name that here."),
            ("webhook_secret", r"[a-z0-9-]+", "Put the URL in a Prefect Secret block, and name that here."),
            ("notification_block", r"[a-z0-9-]+/[a-z0-9-]+", "Write TYPE/NAME, such as slack-webhook/platform."),
        ):
            if (name := getattr(self, key)) and not re.fullmatch(pattern, name, re.ASCII):
                raise refusal(f"{key} must be a name", remedy)
        return self
