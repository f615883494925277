"""Holdfire's container, as a host with a network namespace, an engine and a home of its own."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from holdfire.cluster.images import NODE_IMAGE
from holdfire.core.settings import Settings
from holdfire.engine.base_image import BASE_TAG
from holdfire.engine.images import ensure_image
from holdfire.sandbox.images import SANDBOX_IMAGE

SCRIPT = str(Path(__file__).parents[2] / "scripts/container")
IMAGE = "holdfire-test/container"
RIGHTS = [
    *(f"--cap-add={it}" for it in ("SYS_ADMIN", "NET_ADMIN", "NET_RAW", "SYS_PTRACE", "DAC_READ_SEARCH")),
    *(f"--security-opt={it}=unconfined" for it in ("seccomp", "apparmor", "systempaths")),
]
LOAD = "import sys; from holdfire.engine.connection import connect; [*connect().api.load_image(sys.stdin.buffer)]"


class Docker:
    """The `docker` command, on the tests' engine."""

    def __init__(self, engine):
        self.engine = engine
        self.variables = {"DOCKER_HOST": engine.address, "HOLDFIRE_CONTAINER_IMAGE": IMAGE}

    def start(self, *arguments, **options):
        return subprocess.Popen(["docker", "-H", self.engine.address, *map(str, arguments)], **options)

    def __call__(self, *arguments, **options):
        with self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
            out, error = process.communicate()
        assert process.returncode == 0, out[-2000:] + error[-2000:]
        return out.strip()

    def build(self):
        """On Holdfire's own Debian, since the official image needs a registry."""
        for recipe in (SANDBOX_IMAGE, NODE_IMAGE):
            ensure_image(self.engine, recipe, Settings().cache)
        variables = {**os.environ, **self.variables, "HOLDFIRE_CONTAINER_BASE": BASE_TAG}
        subprocess.run([SCRIPT, "build"], env=variables, check=True)

    def give_images(self, container, tags=(SANDBOX_IMAGE.tag, NODE_IMAGE.tag)):
        """It has no way out, and so could not build them."""
        with self.start("save", *tags, stdout=subprocess.PIPE) as saving:
            self("exec", "-i", container, "python", "-c", LOAD, stdin=saving.stdout)

    @contextmanager
    def network(self, name):
        self("network", "create", "--internal", name)
        try:
            yield name
        finally:
            self("network", "rm", name)

    @contextmanager
    def running(self, *arguments):
        container = self("run", "--detach", "--init", *arguments)
        try:
            yield container
        finally:
            self("rm", "--force", "--volumes", container)

    def host(self, *options):
        storage = ("--volume=/var/lib/holdfire", "--tmpfs=/run:exec", "--workdir=/root")
        return self.running(*RIGHTS, "--cgroupns=private", *storage, *options, IMAGE)
