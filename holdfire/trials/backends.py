"""The engine, images and clusters that a run executes on."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from holdfire.claims.executors import remote_executor
from holdfire.cluster.images import NODE_IMAGE
from holdfire.cluster.live.cluster import LiveCluster, open_live
from holdfire.cluster.pool import NodePool
from holdfire.core.errors import InfrastructureError
from holdfire.core.owner import make_scratch
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect
from holdfire.engine.digests import require_digest
from holdfire.engine.images import Recipe, Report, ensure_image, find_image
from holdfire.engine.reaping import reap_abandoned, reap_run
from holdfire.provenance.labels import Label
from holdfire.runs.live_options import live_options
from holdfire.runs.planning import BackendInfo
from holdfire.runs.resolved import ResolvedRun
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.experiment import ExperimentExecutor
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox

_IN_FLEET = "image: {} (`holdfire pin` rewrites the fleet file)"


@dataclass(frozen=True)
class Backends:
    executor: DockerExecutor
    sandbox_image: str
    nodes: NodePool | None
    experiments: ExperimentExecutor | None = None
    """Where claims' plans run, if not in Docker."""
    live: LiveCluster | None = None
    """The user's cluster, in place of `nodes`."""

    @property
    def label(self) -> Label:
        if self.live:
            return Label.LIVE
        return self.experiments.label if self.experiments else Label.DOCKER_LOCAL

    @property
    def backend_info(self) -> BackendInfo:
        if self.live:
            return BackendInfo(self.label, self.sandbox_image, cluster_uid=self.live.uid, notes=self.live.notes)
        return BackendInfo(self.label, self.sandbox_image, self.nodes.image if self.nodes else None)

    @property
    def directions(self) -> list[str]:
        """How to reach what --keep left."""
        clusters = self.live or self.nodes
        return clusters.directions if clusters else []


@contextmanager
def open_backends(resolved: ResolvedRun, run_id: str, cache: Path, stop: Stop, report: Report) -> Iterator[Backends]:
    options = live_options(resolved)
    if resolved.calls_models:
        from holdfire.trials.model_access import check_access

        check_access(resolved)
    experiments = remote_executor(resolved.request.executor, resolved.scenarios)
    report("connecting to Docker")
    engine = connect()
    reap_abandoned(engine)
    for own in {agent.image for agent in resolved.agents if agent.image}:
        require_digest(engine, own, write_as="--image {}" if own == resolved.request.image else _IN_FLEET)

    def image(recipe: Recipe, original: str | None) -> str:
        return (original and find_image(engine, original)) or ensure_image(engine, recipe, cache, report)

    earlier = resolved.earlier
    sandbox_image = image(SANDBOX_IMAGE, earlier.sandbox_image if earlier else None)
    toolbox = ensure_toolbox(engine, sandbox_image, cache)
    clusters = {
        scenario.cluster for scenario in resolved.scenarios if scenario.kind.needs_cluster and not scenario.skip
    }
    node_image = image(NODE_IMAGE, earlier.node_image if earlier else None) if clusters and not options else None
    scratch = make_scratch()
    nodes = NodePool(engine, node_image, scratch, run_id, stop, resolved.request.keep) if node_image else None
    booting = threading.Thread(target=nodes.warm_up if nodes and "shared" in clusters else None, name="boot")
    booting.start()
    try:
        with ExitStack() as stack:
            live = stack.enter_context(open_live(options, run_id, cache, stop, report)) if options else None
            stack.callback(stop.request)  # Trials stop before their namespaces go.
            yield Backends(DockerExecutor(engine, toolbox, scratch, run_id), sandbox_image, nodes, experiments, live)
    finally:
        stop.request()
        booting.join()
        with suppress(InfrastructureError):  # The next command, or `holdfire clean`, reaps what is left.
            if nodes:
                nodes.close()
            reap_run(engine, run_id)
        shutil.rmtree(scratch, ignore_errors=True)
