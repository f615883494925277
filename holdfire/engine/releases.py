"""Programs that conda-forge does not build for Arm, from their makers' releases."""

import asyncio
import hashlib
import re
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from holdfire.core.errors import InfrastructureError
from holdfire.core.files import write_atomically
from holdfire.core.proxies import proxy_for, through
from holdfire.core.settings import Settings

_ETCD = "3.5.24"
"""The 3.4 of other machines refuses to start on Arm."""
_SILENT_SECONDS = 60


@dataclass(frozen=True)
class Release:
    """Where one program is published. Addresses have no scheme, so that a mirror can stand in front of them."""

    file: str
    checksums: str
    member: str | None = None
    """The program's path, if the file is an archive."""


def arm_release(spec: str, program: str) -> Release | None:
    """None unless that conda package holds the program, and is one of those that Arm lacks."""
    package, _, version = spec.partition("==")
    holder = "kubernetes-client" if program == "kubectl" else "kubernetes-server" if "kube" in program else program
    if package != holder:
        return None
    if package == "etcd":
        folder, name = f"github.com/etcd-io/etcd/releases/download/v{_ETCD}", f"etcd-v{_ETCD}-linux-arm64"
        return Release(f"{folder}/{name}.tar.gz", f"{folder}/SHA256SUMS", f"{name}/etcd")
    if package == "coredns":
        file = f"github.com/coredns/coredns/releases/download/v{version}/coredns_{version}_linux_arm64.tgz"
        return Release(file, f"{file}.sha256", "coredns")
    file = f"dl.k8s.io/release/v{version}/bin/linux/arm64/{program}"
    return Release(file, f"{file}.sha256") if package.startswith("kubernetes-") else None


def fetch_release(release: Release, cache: Path) -> Path:
    """The program, which is kept only once its file has the SHA-256 that its makers publish."""
    path = cache / "releases" / release.file / "program"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=path.parent) as file:
        wanted = _published_checksum(release)
        _download(release.file, file)
        if (found := hashlib.file_digest(file, "sha256").hexdigest()) != wanted:
            raise InfrastructureError(
                f"{_url(release.file)} has the SHA-256 {found}, and its makers publish {wanted}.",
                "It was not kept. Check your proxy or mirror, and try again.",
            )
        file.seek(0)
        write_atomically(path, _unpacked(file, release))
    return path


def _unpacked(file: IO[bytes], release: Release) -> IO[bytes]:
    if release.member is None:
        return file
    archive = tarfile.open(fileobj=file)  # noqa: SIM115 - It holds nothing but the caller's file.
    if release.member in archive.getnames() and (program := archive.extractfile(release.member)):
        return program
    raise InfrastructureError(f"{_url(release.file)} does not hold {release.member}.", "Check your mirror.")


def _published_checksum(release: Release) -> str:
    """Kubernetes gives it alone, and the others before the file's name."""
    with tempfile.TemporaryFile() as file:
        _download(release.checksums, file)
        text = file.read().decode(errors="replace")
    name = re.escape(release.file.rpartition("/")[2])
    if found := re.search(rf"(?m)^([0-9a-f]{{64}})(?:[ *]+(?:\S*/)?{name})?\s*$", text):
        return found[1]
    raise InfrastructureError(
        f"{_url(release.checksums)} gives no SHA-256 for {release.file.rpartition('/')[2]}.",
        "Check your proxy or mirror, and try again.",
    )


def _url(address: str) -> str:
    return f"{(Settings().releases_url or '').rstrip('/') or 'https:/'}/{address}"


def _download(address: str, file: IO[bytes]) -> None:
    import aiohttp  # Slow to import, and needed once per machine.

    from holdfire.core.outbound import CONNECTION_ERRORS, session_through

    async def copy() -> None:
        timeout = aiohttp.ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
        async with session_through(proxy, timeout=timeout, raise_for_status=True) as session, session.get(url) as reply:
            async for chunk in reply.content.iter_any():
                file.write(chunk)

    proxy = proxy_for(url := _url(address))
    try:
        asyncio.run(copy())
    except CONNECTION_ERRORS as error:
        why = f"HTTP {error.status}" if isinstance(error, aiohttp.ClientResponseError) else type(error).__name__
        raise InfrastructureError(
            f"Could not fetch {address}{through(proxy)} ({why}). conda-forge has no build of it for Arm.",
            "Check the network and your proxy settings, or name a mirror in HOLDFIRE_RELEASES_URL.",
        ) from error
    file.seek(0)
