"""The `nightly` section of a fleet file."""

import re
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from holdfire.fleet.fields import refusal
from holdfire.fleet.options import CommonOptions, Flag, Repeats

_PLACE = "a folder, or s3://BUCKET/PREFIX"
_Place = Annotated[str | None, Flag("PLACE")]
_Name = Annotated[str | None, Flag("NAME")]


class NightlySettings(CommonOptions):
    """Paths are relative to the fleet file. The policy is by default policy.yaml, if there is one."""

    repeats: Repeats = 3
    baselines: _Place = Field(default=None, description=f"Where promoted runs are kept: {_PLACE}. By default the home.")
    history: _Place = Field(default=None, description=f"Where the history is kept: {_PLACE}. By default the home.")
    export: _Place = Field(default=None, description=f"Where each run is exported to: {_PLACE}. By default nowhere.")
    signing_key: Annotated[str | None, Flag("FILE")] = Field(
        default=None, description="The path of an Ed25519 private key that signs the exports."
    )
    webhook_variable: _Name = Field(
        default=None, description="The name of the environment variable that holds a webhook's URL. Never the URL."
    )
    webhook_secret: _Name = Field(
        default=None, description="The name of the Secret block that holds a webhook's URL. Never the URL."
    )
    notification_block: Annotated[str | None, Flag("TYPE/NAME")] = Field(
        default=None, description="A Prefect notification block, as TYPE/NAME, such as slack-webhook/platform."
    )
    prune_after_days: Annotated[float | None, Flag("DAYS")] = Field(
        default=None, gt=0, le=36_500, description="Delete finished runs that are older than this, but no baseline."
    )

    model_config = ConfigDict(str_strip_whitespace=True, str_min_length=1)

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
