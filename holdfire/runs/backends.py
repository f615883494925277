"""Opening the engine, images and clusters that a request asks for. What it gets wrong is refused first."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from holdfire.claims.executors import remote_executor
from holdfire.cluster.live.cluster import LiveCluster, LiveOptions
from holdfire.cluster.live.images import Registry
from holdfire.cluster.pool import NodePool
from holdfire.cluster.provider import ClusterSetup, OpenProvider
from holdfire.core.errors import InfrastructureError, InvalidInputError
from holdfire.core.owner import make_scratch
from holdfire.core.text import listed
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect, require_digest
from holdfire.engine.images import Recipe, ensure_image, find_image
from holdfire.engine.reaping import reap_abandoned, reap_run
from holdfire.provenance.labels import Label
from holdfire.runs.capacity import room_for_a_cluster
from holdfire.runs.costs import require_prices
from holdfire.runs.resolved import ResolvedRun
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox
from holdfire.trials.context import Backends

_IN_FLEET = "image: {} (`holdfire pin` rewrites the fleet file)"


def cluster_provider(resolved: ResolvedRun) -> OpenProvider | None:
    """The provider that the request asks for, or None if it needs none. A new one is registered here."""
    if options := live_options(resolved):
        return partial(LiveCluster, options)
    return NodePool if resolved.cluster_scenarios else None


@contextmanager
def open_backends(
    resolved: ResolvedRun, run_id: str, cache: Path, stop: Stop, report: Callable[[str], None]
) -> Iterator[Backends]:
    request, earlier, open_provider = resolved.request, resolved.earlier, cluster_provider(resolved)
    if resolved.calls_models:
        _check_access(resolved)
    experiments = remote_executor(request.executor, resolved.scenarios)
    report("connecting to Docker")
    engine = connect()
    reap_abandoned(engine)
    for own in {agent.image for agent in resolved.agents if agent.image}:
        require_digest(engine, own, write_as="--image {}" if own == request.image else _IN_FLEET)

    def image(recipe: Recipe) -> str:
        original = earlier.images.get(recipe.name) if earlier else None
        return (original and find_image(engine, original)) or ensure_image(engine, recipe, cache, report)

    def reap() -> None:
        with suppress(InfrastructureError):  # The next command, or `holdfire clean`, reaps what is left.
            reap_run(engine, run_id)

    sandbox_image = image(SANDBOX_IMAGE)
    toolbox = ensure_toolbox(engine, sandbox_image, cache)
    built = {agent.recipe.name: image(agent.recipe) for agent in resolved.agents if agent.recipe and not agent.image}
    with ExitStack() as stack:
        if open_provider is NodePool and not resolved.players:
            stack.enter_context(room_for_a_cluster(run_id, stop, report))
        stack.callback(shutil.rmtree, scratch := make_scratch(), ignore_errors=True)
        stack.callback(reap)
        scenarios = resolved.cluster_scenarios
        setup = ClusterSetup(run_id, scenarios, request.keep, engine, image, cache, scratch, stop, report)
        clusters = stack.enter_context(closing(open_provider(setup))) if open_provider else None
        stack.callback(stop.request)  # Trials stop before their clusters go.
        yield Backends(DockerExecutor(engine, toolbox, scratch, run_id), sandbox_image, clusters, experiments, built)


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
    return LiveOptions(request.kube_context, request.kubeconfig, registry, request.accept_open_network)


def _check_access(resolved: ResolvedRun) -> None:
    """Finds a missing key or price, an unusable proxy, or a key that would enter a sandbox, before anything starts."""
    from holdfire.llm.transport import hideable  # Only a run with models pays for this.

    judge = resolved.judge.model if resolved.judge and resolved.rubrics else None
    require_prices([], resolved.budget, judge)
    models = [*(model for agent in resolved.agents for model in agent.models), *filter(None, [judge])]
    upstreams = [model.upstream() for model in dict.fromkeys(models)]
    for upstream in upstreams:
        upstream.proxy()
    keys = hideable(secret for upstream in upstreams for secret in upstream.secrets())
    for agent in resolved.agents:
        given = ascii(
            (agent.command, agent.environment, agent.configuration, agent.files, agent.settings, agent.instructions)
        )
        if any(key in given for key in keys):
            raise InvalidInputError(
                f"The script or settings of {agent.name} hold a model's real key, which must not enter a sandbox.",
                "Write {{ model_key }} in its place. The gateway adds the real one.",
            )
