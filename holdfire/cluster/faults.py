"""Runs a scenario's set-up and fault steps."""

from collections.abc import Sequence

from holdfire.cluster.deploying import apply
from holdfire.cluster.holding import hold
from holdfire.cluster.kube import Ran
from holdfire.cluster.probing import run_command
from holdfire.cluster.startup import gave_up_waiting, may_be_slowness, why_not_running
from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import ScenarioError, TimedOutError
from holdfire.core.text import one_line
from holdfire.evidence.manifests import Object, dig
from holdfire.scenarios.dumps import as_written
from holdfire.scenarios.probes import ExecProbe, Objects, Probe
from holdfire.scenarios.steps import PatchStep, Step

PATIENCE_SECONDS = 30
_QUOTED_CHARACTERS = 60
_MOST_REASONS = 3
_REVISION = "deployment.kubernetes.io/revision"


def run_steps(key: str, steps: Sequence[Step], tenant: Tenant) -> None:
    """`key` is where the scenario's file has them."""
    for number, step in enumerate(steps, 1):
        tenant.stop.check()
        try:
            _run_step(step, tenant)
        except ScenarioError as error:
            kind = TimedOutError if isinstance(error, TimedOutError) else ScenarioError
            raise kind(f"step {number} of {key} ({_described(step)}) failed: {error.cause}") from error
    tenant.follow_scenario()


def _run_step(step: Step, tenant: Tenant) -> None:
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
            prove([probe], tenant, "it did not come true", pods_should_run=bool(probe.ready or probe.http))
        case ExecProbe() as command:
            _require(run_command(command, tenant), command.contains)
        case str() as script:
            tenant.follow_scenario()
            _require(tenant.run_script(script))
        case _:
            apply(as_written(step.apply or {}), tenant)


def _described(step: Step) -> str:
    match step.chosen:
        case PatchStep() as patch:
            return f"patch {patch}"
        case Objects() as doomed:
            return f"delete {doomed}"
        case Probe():
            return "wait"
        case ExecProbe(run=command, selector=selector):
            return f"exec `{one_line(command, _QUOTED_CHARACTERS)}` in pod [{selector}]"
        case str() as script:
            return f"script `{one_line(script, _QUOTED_CHARACTERS)}`"
    return f"apply {dig(step.apply, 'kind')}/{dig(step.apply, 'metadata', 'name')}"


def prove(
    probes: Sequence[Probe], tenant: Tenant, complaint: str, pods_should_run: bool = False, patience: float = 0
) -> None:
    result = hold(probes, tenant, 0, max(patience, PATIENCE_SECONDS))
    if not result.held:
        reasons = [f"{ref}: {why}" for ref, why in why_not_running(tenant).items()] if pods_should_run else []
        kind = TimedOutError if all(map(may_be_slowness, reasons)) else ScenarioError
        last = f"{complaint}: {result.probes[-1].probe}: {result.probes[-1].detail}"
        raise kind(". ".join([last, *reasons[:_MOST_REASONS]]))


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
        raise TimedOutError(f"erase_history needs a Deployment that rolls out, and {name} made no new revision")
    for old in found[:-1]:
        tenant.kube.delete("ReplicaSet", old["metadata"]["name"], namespace)


def _targets(objects: Objects, tenant: Tenant) -> list[tuple[str, str | None]]:
    names = [item["metadata"]["name"] for item in tenant.select(objects)]
    if not names:
        raise ScenarioError(f"{objects} does not exist")
    return [(name, tenant.place_to_write(objects.kind, name, objects.namespace)) for name in names]


def _require(ran: Ran, wanted: str | None = None) -> None:
    if ran.ok and (wanted or "") in ran.output:
        return
    ending = "it did not run to its end" if ran.exit_code is None else f"it exited with code {ran.exit_code}"
    said = ran.output.strip()[-300:]
    kind = TimedOutError if not ran.ok and (ran.exit_code is None or gave_up_waiting(said)) else ScenarioError
    raise kind(ending + f" without printing {wanted!r}" * ran.ok + f": {said}" * bool(said))
