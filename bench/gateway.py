"""What the gateway adds to a Kubernetes request, a model request and a streamed event.

python -m bench.gateway

Each request is timed three ways: straight from the host, from the host through the gateway's socket, and from inside a
sandbox, which adds the relay. The cluster is real; the model is the loopback stand-in.
"""

import http.client
import inspect
import json
import os
import socket
import statistics
import tempfile
import time
from pathlib import Path

from holdfire.core.usage import Budget
from holdfire.gateway.budgets import BudgetLedger
from holdfire.gateway.kubernetes.address import PORT as API_PORT
from holdfire.gateway.models import address
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import run_on_loop, serve
from holdfire.runs.request import RunRequest
from holdfire.runs.resolved import resolve
from holdfire.sandbox.spec import SandboxSpec
from holdfire.trials.attempt import Attempt
from holdfire.trials.environments.cluster import ClusterEnvironment
from holdfire.trials.model_access import ModelAccess
from tests.support.provider import KEY, Reply, StandIn
from tests.support.trials import activated

REQUESTS = 300
PAUSE_SECONDS = 0.02
CHAT = "/v1/chat/completions"

Case = tuple[int, str, str | None]
"""A port, a path, and a body to post."""


def median_ms(stream: socket.socket, path: str, body: str | None, key: str, count: int) -> float:
    """Until the whole reply has come, or the first event of a streamed one."""
    connection, times = http.client.HTTPConnection("127.0.0.1"), []
    connection.sock = stream
    if stream.family == socket.AF_INET:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for _ in range(count):
        began = time.perf_counter()
        connection.request("POST" if body else "GET", path, body, {"Authorization": f"Bearer {key}"} if body else {})
        reply = connection.getresponse()
        _ = reply.readline() if reply.getheader("Content-Type") == "text/event-stream" else reply.read()
        times.append((time.perf_counter() - began) * 1000)
        reply.read()
        assert reply.status == 200, reply.status
    connection.close()
    return statistics.median(times)


async def cpu_ms() -> float:
    """Of the gateway's thread. Other work on the machine sways it less than it does the clock."""
    return time.thread_time() * 1000


def unix(path: Path) -> socket.socket:
    stream = socket.socket(socket.AF_UNIX)
    stream.connect(str(path))
    return stream


def chat(messages: int, stream: bool = False) -> str:
    return json.dumps(
        {"model": "m", "stream": stream, "messages": [{"role": "user", "content": "x" * 1000}] * messages}
    )


def measure(environment: ClusterEnvironment, models: ModelAccess, provider: StandIn) -> None:
    tenant, executor = environment.provisioned.tenant, environment.backends.executor
    equipment, identity = environment.equip(Recorder(environment.markers())), tenant.agent_identity()
    models.equip(equipment)
    cases: dict[str, Case] = {
        "Kubernetes: list pods": (API_PORT, f"/api/v1/namespaces/{tenant.home}/pods", None),
        "model: 1 KB request": (address.PORT, CHAT, chat(1)),
        "model: 100 KB request": (address.PORT, CHAT, chat(100)),
        "model: first streamed event": (address.PORT, CHAT, chat(1, stream=True)),
    }
    print(f"{'median ms':30}{'direct':>9}{'gateway':>9}{'sandbox':>9}{'added':>9}{'mean CPU':>10}")
    with executor.folder() as folder, serve(equipment.services, folder):
        for name, (port, path, body) in cases.items():
            count = REQUESTS // 10 if "streamed" in name else REQUESTS
            if body:
                straight = socket.create_connection(("127.0.0.1", provider.server_port))
            else:
                straight = identity.tls().wrap_socket(unix(identity.socket), server_hostname=identity.host)
            direct = median_ms(straight, path, body, KEY, count)
            cpu_before = run_on_loop(cpu_ms())
            gateway = median_ms(unix(folder / f"{port}.sock"), path, body, "none", count)
            cpu = (run_on_loop(cpu_ms()) - cpu_before) / count
            call = f"median_ms(socket.create_connection(('127.0.0.1', {port})), {path!r}, {body!r}, 'none', {count})"
            program = f"import http.client, socket, statistics, time\n{inspect.getsource(median_ms)}\nprint({call})"
            spec = SandboxSpec(environment.backends.sandbox_image, ("python3", "-"), 300, stdin=program.encode())
            with executor.folder() as own:
                (own / f"{port}.sock").hardlink_to(folder / f"{port}.sock")
                sandbox = float(executor.run(spec, own, environment.stop).stdout)
            print(f"{name:30}{direct:9.2f}{gateway:9.2f}{sandbox:9.2f}{sandbox - direct:9.2f}{cpu:10.2f}")
    print(f"The stream pauses {PAUSE_SECONDS * 1000:g} ms after each event, so any buffering shows in the last row.")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


def main() -> None:
    reply = Reply("all is well", between_events=lambda _: time.sleep(PAUSE_SECONDS))
    with StandIn(reply) as provider, tempfile.TemporaryDirectory() as home:
        os.environ.update(provider.variables)
        resolved = resolve(RunRequest(agents=("llm",), models=("openai/m",), scenarios=("false-alarm",)))
        with activated(resolved, home) as active:
            attempt = Attempt(active.trial_context, resolved.trials[0], number=1)
            with attempt.resources:
                attempt.provision()
                assert isinstance(attempt.environment, ClusterEnvironment)
                models = ModelAccess(resolved.agents[0], BudgetLedger(Budget()), None, print)
                measure(attempt.environment, models, provider)


if __name__ == "__main__":
    main()
