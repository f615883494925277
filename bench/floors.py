"""The least that the same work can cost: the Docker SDK alone, and the Kubernetes API alone."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bench.command import ONE_LINE
from holdfire.cluster.images import NODE_IMAGE
from holdfire.cluster.node import Node
from holdfire.core.owner import make_scratch
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine.connection import Engine
from holdfire.engine.images import ensure_image
from holdfire.engine.reaping import labels
from holdfire.evidence.manifests import Object, dig

_WORKLOAD = "registry.internal/platform/runtime:2.4.1"


def bare_containers(engine: Engine, image: str, count: int) -> float:
    """Seconds for each hardened container that is created, started, awaited and removed, four at a time."""
    api = engine.api
    hardened = {"read_only": True, "cap_drop": ["ALL"], "security_opt": ["no-new-privileges"], "pids_limit": 128}
    host = api.create_host_config(network_mode="none", mem_limit="512m", nano_cpus=10**9, **hardened)

    def once(_: int) -> None:
        options = {"user": "10001", "network_disabled": True, "labels": labels("bench", "sandbox")}
        container = api.create_container(image, ["python3", "-c", ONE_LINE], host_config=host, **options)["Id"]
        api.start(container)
        assert api.wait(container)["StatusCode"] == 0
        api.remove_container(container)

    return _each(once, count, at_once=4)


def bare_cycles(engine: Engine, count: int) -> float:
    """Seconds for each namespace whose one pod becomes healthy, crashes and recovers, eight at a time."""
    scratch, image = make_scratch(), ensure_image(engine, NODE_IMAGE, Settings().cache)
    node = Node(engine, image, scratch, shared=True).boot(labels("bench", "node"), Stop())

    def once(number: int) -> None:
        kube, namespace = node.kube, f"floor-{number}"
        kube.create({"kind": "Namespace", "metadata": {"name": namespace}})
        for script, healthy in (("exec httpd -f -p 8080", True), ("exit 1", False), ("exec httpd -f -p 8080", True)):
            kube.apply(_deployment(script), namespace)

            def settled(script: str = script, healthy: bool = healthy) -> bool:
                pods = [
                    pod for pod in kube.find("Pod", namespace) if pod["spec"]["containers"][0]["command"][2] == script
                ]
                statuses = [status for pod in pods for status in dig(pod, "status", "containerStatuses") or ()]
                return any(
                    it["ready"] if healthy else it["restartCount"] or "terminated" in it["state"] for it in statuses
                )

            assert Stop().wait_for(settled, timeout=120, interval=0.2)
        kube.delete("Namespace", namespace)

    try:
        return _each(once, count, at_once=8)
    finally:
        node.remove()
        shutil.rmtree(scratch)


def _deployment(script: str) -> Object:
    probe = {"tcpSocket": {"port": 8080}, "periodSeconds": 1}
    container = {"name": "app", "image": _WORKLOAD, "command": ["sh", "-c", script], "readinessProbe": probe}
    pod = {"terminationGracePeriodSeconds": 0, "automountServiceAccountToken": False, "containers": [container]}
    template = {"metadata": {"labels": {"app": "app"}}, "spec": pod}
    spec = {"strategy": {"type": "Recreate"}, "selector": {"matchLabels": {"app": "app"}}, "template": template}
    return {"kind": "Deployment", "metadata": {"name": "app"}, "spec": spec}


def _each(resolved: Callable[[int], None], count: int, at_once: int) -> float:
    began = time.monotonic()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(resolved, range(count)))
    return (time.monotonic() - began) / count
