"""The embedded cluster provider: nodes in containers, for the length of one run."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from holdfire.cluster.app_images import names_of, recipes_for
from holdfire.cluster.images import NODE_IMAGE
from holdfire.cluster.ingress import TRAEFIK_IMAGE
from holdfire.cluster.node import Node
from holdfire.cluster.node_tenant import NodeTenant
from holdfire.cluster.provider import ClusterProvider, ClusterSetup
from holdfire.cluster.stand_ins import stand_in_named
from holdfire.cluster.tenant import ScriptRunner
from holdfire.cluster.warm import give_back, take_warm_node
from holdfire.core.errors import HoldfireError, InfrastructureError
from holdfire.core.owner import KEPT, make_scratch
from holdfire.core.settings import Settings
from holdfire.engine.images import Recipe
from holdfire.engine.reaping import labels
from holdfire.provenance.labels import Label
from holdfire.scenarios.instance import Names
from holdfire.scenarios.schema import Scenario

_MOST_FAILED_BOOTS = 3
_TRIALS_A_NODE = 100
"""What trials leave slows a node down, and a new one costs less than clearing that away."""


def _recipes(scenarios: Sequence[Scenario]) -> Iterator[Recipe]:
    yield from recipes_for(scenarios)
    yield from filter(None, map(stand_in_named, sorted({own for it in scenarios for own in it.images.values()})))
    if any("ingress" in scenario.needs for scenario in scenarios):
        yield TRAEFIK_IMAGE


class NodePool(ClusterProvider):
    """Trials share a node until it dies or has served its share. A trial that needs its own gets a new one."""

    label = Label.DOCKER_LOCAL
    capabilities = frozenset({"dns", "storage", "ingress", "one-node", "no-registry"})
    image: str

    def __init__(self, setup: ClusterSetup) -> None:
        """Begins to boot the shared node, if a scenario will need it."""
        self.directions = []
        self.image = setup.image(NODE_IMAGE)
        self.app_images = {recipe.name: setup.image(recipe) for recipe in _recipes(setup.scenarios)}
        self._keep = setup.keep
        self._engine = setup.engine
        self._scratch = make_scratch(KEPT) if setup.keep else setup.scratch
        self._labels = labels(setup.run_id, "node", KEPT if setup.keep else "")
        self._stop = setup.stop
        self._lock = threading.Lock()
        # A boot keeps a core busy. More at once would be no sooner, and would starve the trials under way.
        self._booting = threading.Semaphore(len(os.sched_getaffinity(0)))
        self._shared: Node | None = None
        self._served = 0
        self._tenants: Counter[Node] = Counter()
        self._taken: list[Node] = []
        self._failed_boots: list[InfrastructureError] = []
        shares = not all(scenario.needs_own_node for scenario in setup.scenarios)
        self._warming_up = threading.Thread(target=self._warm_up if shares else None, name="boot")
        self._warming_up.start()

    @contextmanager
    def lease(self, scenario: Scenario, names: Names, run_script: ScriptRunner) -> Iterator[NodeTenant]:
        with self.lease_node(own=scenario.needs_own_node) as node:
            bundled = {name: self.app_images[it.name] for it in recipes_for([scenario]) for name in names_of(it)}
            named = {name: stand_in_named(own) for name, own in scenario.images.items()}
            stand_ins = {name: self.app_images[recipe.name] for name, recipe in named.items() if recipe}
            node.load_images(bundled | scenario.images | stand_ins)
            tenant = NodeTenant(node, names.key, names.namespaces, self._stop, run_script, self.ingress_image(scenario))
            try:
                yield tenant
            finally:
                self.release(tenant, scenario.id)

    def ingress_image(self, scenario: Scenario) -> str | None:
        return self.app_images[TRAEFIK_IMAGE.name] if "ingress" in scenario.needs else None

    @contextmanager
    def lease_node(self, own: bool) -> Iterator[Node]:
        node = self._boot(shared=False) if own else self._move_in()
        try:
            yield node
        finally:
            if (own or self._move_out(node)) and not self._keep:
                with suppress(InfrastructureError):  # The end of the run reaps by label.
                    node.remove()

    def release(self, tenant: NodeTenant, scenario_id: str) -> None:
        if not self._keep:
            tenant.close()
            return
        node, options = tenant.node, f"control-plane.conf -n {tenant.home}"
        self.directions.append(
            f"The cluster of {scenario_id} is up until `holdfire clean`. Use the node's kubectl:\n"
            f"  docker -H {self._engine.address} exec {node.container_id[:12]} "
            f"kubectl --kubeconfig /cluster/{options} get pods\n"
            f"or your own, while `socat TCP-LISTEN:6443,bind=127.0.0.1,fork UNIX:{node.folder}/api.sock` runs:\n"
            f"  kubectl --kubeconfig {node.folder}/{options} get pods"
        )

    def close(self) -> None:
        """The nodes that this pool booted carry the run's label, and are reaped by it."""
        self._warming_up.join()
        with suppress(InfrastructureError):  # The next command, or `holdfire clean`, reaps what is left.
            for node in self._taken:
                give_back(node)

    def _warm_up(self) -> None:
        """A failure is reported by the first trial that needs the node."""
        with suppress(HoldfireError), self._lock:
            self._shared_node()

    def _move_in(self) -> Node:
        with self._lock:
            node = self._shared_node()
            self._tenants[node] += 1
            self._served += 1
            if self._served >= _TRIALS_A_NODE:
                self._shared = None
            return node

    def _move_out(self, node: Node) -> bool:
        """Whether no trial will use the node again."""
        with self._lock:
            self._tenants[node] -= 1
            if self._tenants[node] or node is self._shared:
                return False
            del self._tenants[node]
            return True

    def _shared_node(self) -> Node:
        self._stop.check()
        if self._shared is not None:
            try:
                self._shared.outlast_stall(self._stop)  # Removing it would end every trial that is on it.
            except InfrastructureError:
                # Its folder stays for now: trials that were on it still read its audit log.
                dead, self._shared = self._shared, None
                dead.remove(keep_folder=True)
        if self._shared is None:
            self._shared, self._served = self._take_warm() or self._boot(shared=True), 0
        return self._shared

    def _take_warm(self) -> Node | None:
        node = None if self._keep else take_warm_node(self._engine, self.image, Settings().home)
        self._taken += [node] if node else []
        return node

    def _boot(self, shared: bool) -> Node:
        if len(self._failed_boots) >= _MOST_FAILED_BOOTS:
            raise InfrastructureError(self._failed_boots[-1].cause)
        try:
            with self._booting:
                self._stop.check()
                node = Node(self._engine, self.image, self._scratch, shared).boot(self._labels, self._stop)
        except InfrastructureError as error:
            self._failed_boots.append(error)
            raise
        self._failed_boots.clear()
        return node
