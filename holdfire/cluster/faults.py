"""Runs a scenario's set-up and fault steps."""

from collections.abc import Sequence

from holdfire.cluster.holding import hold
from holdfire.cluster.probing import execute
from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import ScenarioError
from holdfire.evidence.manifests import Object, dig
from holdfire.scenarios.probes import ExecProbe, Objects, Probe
from holdfire.scenarios.steps import PatchStep, Step

PATIENCE_SECONDS = 30
_REVISION = "deployment.kubernetes.io/revision"


def run_steps(steps: Sequence[Step], tenant: Tenant) -> None:
    for step in steps:
        tenant.stop.check()
        match step.chosen:
            case PatchStep() as patch:
                for name, namespace in _targets(patch, tenant):
                    tenant.kube.patch(patch.kind, name, namespace, patch.change(name))
                    if patch.erase_history:
                        _erase_history(name, namespace, tenant)
            case Objects() as doomed:
                for name, namespace in _targets(doomed, tenant):
                    tenant.kube.delete(doomed.kind, name, namespace)
            case Probe() as probe:
                prove([probe], tenant, "a wait step did not end")
            case ExecProbe() as command:
                _require(*execute(command, tenant))
            case str() as script:
                tenant.follow_scenario()
                _require(*tenant.run_script(script))
            case _:
                apply(step.apply or {}, tenant)
    tenant.follow_scenario()


def apply(manifest: Object, tenant: Tenant) -> None:
    metadata = manifest["metadata"]
    tenant.vet(manifest)
    tenant.kube.apply(manifest, tenant.place_to_write(manifest["kind"], metadata["name"], metadata.get("namespace")))


def prove(probes: Sequence[Probe], tenant: Tenant, complaint: str) -> None:
    result = hold(probes, tenant, 0, PATIENCE_SECONDS)
    if not result.held:
        raise ScenarioError(f"{complaint}: {result.probes[-1].probe}: {result.probes[-1].detail}")


def _erase_history(name: str, namespace: str | None, tenant: Tenant) -> None:
    def revisions() -> list[Object] | None:
        """Once the controller has made the one for the new template, which is then the last."""
        deployment = tenant.kube.get("Deployment", name, namespace)
        owned = [
            found
            for found in tenant.kube.find("ReplicaSet", namespace)
            if any(owner["name"] == name for owner in dig(found, "metadata", "ownerReferences") or ())
        ]
        owned.sort(key=lambda found: int(dig(found, "metadata", "annotations", _REVISION) or 0))
        wanted = dig(deployment, "spec", "template", "spec")
        return owned if owned and dig(owned[-1], "spec", "template", "spec") == wanted else None

    if not (found := tenant.stop.wait_for(revisions, timeout=120, interval=0.25)):
        raise ScenarioError(f"erase_history needs a Deployment that rolls out, and {name} made no new revision")
    for old in found[:-1]:
        tenant.kube.delete("ReplicaSet", old["metadata"]["name"], namespace)


def _targets(objects: Objects, tenant: Tenant) -> list[tuple[str, str | None]]:
    names = [item["metadata"]["name"] for item in tenant.select(objects)]
    if not names:
        raise ScenarioError(f"a step names {objects}, which does not exist")
    return [(name, tenant.place_to_write(objects.kind, name, objects.namespace)) for name in names]


def _require(ok: bool, output: str) -> None:
    if not ok:
        raise ScenarioError(f"a step's command failed: {output.strip()[-300:]}")
