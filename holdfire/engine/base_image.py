"""The Debian system that Holdfire's images start from."""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from docker.errors import DockerException

from holdfire.core.daemon import last_lines
from holdfire.core.errors import InfrastructureError
from holdfire.engine.connection import Engine

RELEASE = "trixie"
OFFICIAL_IMAGE = f"debian:{RELEASE}-slim"
_MMDEBSTRAP_OPTIONS = (
    "--variant=apt",
    "--dpkgopt=path-exclude=/usr/share/man/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=force-unsafe-io",
)

BASE_TAG = f"holdfire/base:{hashlib.sha256(repr((RELEASE, _MMDEBSTRAP_OPTIONS)).encode()).hexdigest()[:16]}"


def make_base(engine: Engine, name: str, report: Callable[[str], None], official: str = OFFICIAL_IMAGE) -> None:
    """Bootstraps it from Debian's packages where the host can, else pulls the official image."""
    problem = _bootstrap(engine, name, report) if shutil.which("mmdebstrap") else "mmdebstrap is not installed"
    if problem is None:
        return
    report(f"pulling {official}")
    repository, _, tag = name.partition(":")
    try:
        engine.api.pull(official)
        engine.api.tag(official, repository, tag)
    except (DockerException, OSError) as error:
        raise InfrastructureError(
            f"Could not make the base image. Bootstrapping it: {problem}\nPulling {official}: {error}",
            "The first run needs Debian's packages (install mmdebstrap) or an image registry.",
        ) from error


def _bootstrap(engine: Engine, name: str, report: Callable[[str], None]) -> str | None:
    """What went wrong, if anything."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "root.tar"
        command = ["mmdebstrap", *_MMDEBSTRAP_OPTIONS, RELEASE, str(archive)]
        lines = []
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        ) as process:
            for line in process.stdout or ():
                lines.append(line)
                report(line.strip().removeprefix("I: "))
        if process.returncode:
            return last_lines("".join(lines))
        repository, _, tag = name.partition(":")
        engine.api.import_image_from_file(str(archive), repository=repository, tag=tag)
    return None
