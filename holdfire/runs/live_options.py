"""Whether a run is live. Checked before anything starts."""

from holdfire.cluster.live.cluster import LiveOptions
from holdfire.cluster.live.images import Registry
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import listed
from holdfire.provenance.labels import Label
from holdfire.runs.resolved import ResolvedRun


def live_options(resolved: ResolvedRun) -> LiveOptions | None:
    request = resolved.request
    if not request.kube_context:
        given = {
            "--kubeconfig": request.kubeconfig,
            "--registry": request.registry,
            "--accept-open-network": request.accept_open_network,
            "An empty --kube-context": request.kube_context is not None,
        }
        if option := next((name for name, value in given.items() if value), None):
            raise InvalidInputError(
                f"{option} does not say which cluster to run on, and Holdfire never uses the current context.",
                "Add --kube-context NAME, or leave it out to run on the embedded node.",
            )
        return None
    if request.executor != "docker":
        raise InvalidInputError("--executor is for claims, which use no cluster.", "Leave it or --kube-context out.")
    if others := [
        scenario.id for scenario in resolved.scenarios if not scenario.kind.needs_cluster and not scenario.skip
    ]:
        raise InvalidInputError(
            f"Some scenarios use no cluster ({listed(others, 3)}), so they would be {Label.DOCKER_LOCAL} "
            f"in a {Label.LIVE} run, and labels are never pooled.",
            "Run those without --kube-context, and choose the others with --scenario or a suite of their own.",
        )
    if not request.registry:
        raise InvalidInputError(
            "A live cluster needs a registry to pull the workload image from.",
            "Put it there with `holdfire push-images PREFIX`, then add --registry PREFIX.",
        )
    registry = Registry(request.registry)
    return LiveOptions(request.kube_context, request.kubeconfig, registry, request.accept_open_network, request.keep)
