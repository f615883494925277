"""Steps that set a scenario up or inject its fault."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from holdfire.scenarios.probes import ExecProbe, Objects, OneOf, Probe, Text


def check_manifest(manifest: dict[str, JsonValue]) -> dict[str, JsonValue]:
    metadata = manifest.get("metadata")
    if not isinstance(manifest.get("kind"), str):
        raise ValueError("a manifest needs a kind")
    if not isinstance(metadata, dict) or not isinstance(metadata.get("name"), str):
        raise ValueError("a manifest needs metadata.name")
    return manifest


Manifest = Annotated[dict[str, JsonValue], AfterValidator(check_manifest)]


class PatchStep(Objects):
    """Changes objects that already exist."""

    merge: dict[str, JsonValue] | None = Field(default=None, description="As `kubectl patch`. null removes a key.")
    operations: tuple[dict[str, JsonValue], ...] | None = Field(default=None, description="A JSON patch.")
    pod: dict[str, JsonValue] | None = Field(default=None, description="Merged into a workload's pod spec.")
    container: dict[str, JsonValue] | None = Field(
        default=None, description="Merged into a container: by default, the one named like the workload."
    )
    erase_history: bool = Field(default=False, description="Leave a Deployment no earlier revision to roll back to.")

    def change(self, name: str) -> dict[str, Any] | list[Any]:
        if self.operations or self.merge:
            return self.merge or list(self.operations or ())
        containers = {"containers": [{"name": name, **self.container}]} if self.container else {}
        return {"spec": {"template": {"spec": {**(self.pod or {}), **containers}}}}

    @model_validator(mode="after")
    def _one_patch(self) -> Self:
        if bool(self.merge) + bool(self.operations) + bool(self.pod or self.container) != 1:
            raise ValueError("give one of: merge; operations; pod and container")
        return self


class Step(OneOf):
    """One action of a scenario's set-up or fault. Give exactly one key."""

    patch: PatchStep | None = None
    apply: Manifest | None = Field(default=None, description="Creates the object, or patches it if it exists.")
    delete: Objects | None = None
    exec: ExecProbe | None = None
    wait: Probe | None = Field(default=None, description="Until the probe is true.")
    script: Text | None = Field(default=None, description="Bash with kubectl, in a sandbox.")
