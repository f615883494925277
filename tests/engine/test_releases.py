"""What an Arm machine downloads, against a loopback stand-in that is laid out as the makers' sites are."""

import hashlib
import io
import platform
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from holdfire.cluster.images import NODE_IMAGE
from holdfire.core.errors import InfrastructureError
from holdfire.engine import images
from holdfire.sandbox.images import SANDBOX_IMAGE
from tests.support.loopback import LoopbackServer

KUBERNETES = "dl.k8s.io/release/v1.34.3/bin/linux/arm64"
ETCD = "github.com/etcd-io/etcd/releases/download/v3.5.24"
COREDNS = "github.com/coredns/coredns/releases/download/v1.8.4/coredns_1.8.4_linux_arm64.tgz"


def archive(name, content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    etcd, coredns = archive("etcd-v3.5.24-linux-arm64/etcd", b"etcd"), archive("coredns", b"coredns")
    sums = f"{'0' * 64}  etcd-v3.5.24-linux-amd64.tar.gz\n{sha256(etcd)}  etcd-v3.5.24-linux-arm64.tar.gz\n"
    files = {
        f"{ETCD}/etcd-v3.5.24-linux-arm64.tar.gz": etcd,
        f"{ETCD}/SHA256SUMS": sums.encode(),
        COREDNS: coredns,
        f"{COREDNS}.sha256": f"{sha256(coredns)}  coredns_1.8.4_linux_arm64.tgz\n".encode(),
    }
    for name in (it for it in NODE_IMAGE.conda_programs if "kube" in it):
        files |= {f"{KUBERNETES}/{name}": name.encode(), f"{KUBERNETES}/{name}.sha256": sha256(name.encode()).encode()}
    root = tmp_path / "site"
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(images, "fetch_programs", lambda specs, _: Path("conda", *specs))
    with LoopbackServer(partial(SimpleHTTPRequestHandler, directory=root)) as server:
        monkeypatch.setenv("HOLDFIRE_RELEASES_URL", f"http://127.0.0.1:{server.server_port}/")
        yield root


def test_every_program_of_the_node_comes_from_its_makers_and_only_once(site, tmp_path):
    found = images.programs_of(NODE_IMAGE, tmp_path)
    assert {name: path.read_text() for name, path in found.items()} == {it: it for it in NODE_IMAGE.conda_programs}
    site.rename(tmp_path / "gone")
    assert images.programs_of(NODE_IMAGE, tmp_path) == found


def test_conda_forge_is_asked_only_for_what_it_has(site, tmp_path, monkeypatch):
    found = images.programs_of(SANDBOX_IMAGE, tmp_path)
    assert (found["helm"], found["kubectl"].read_text()) == (Path("conda/kubernetes-helm==3.19.0/helm"), "kubectl")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    assert {it.parts[0] for it in images.programs_of(NODE_IMAGE, tmp_path).values()} == {"conda"}


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        (f"{KUBERNETES}/kubelet", b"altered", f"has the SHA-256 {sha256(b'altered')}, and its makers publish"),
        (f"{ETCD}/SHA256SUMS", b"<html>Sign in</html>", "gives no SHA-256 for etcd-v3.5.24-linux-arm64.tar.gz"),
        (COREDNS, None, r"\(HTTP 404\)\. conda-forge has no build of it for Arm"),
    ],
)
def test_a_download_that_is_not_right_is_named_and_not_kept(site, tmp_path, name, content, complaint):
    right = (site / name).read_bytes()
    (site / name).write_bytes(content) if content else (site / name).unlink()
    with pytest.raises(InfrastructureError, match=complaint):
        images.programs_of(NODE_IMAGE, tmp_path)
    (site / name).write_bytes(right)
    assert all(path.read_text() == it for it, path in images.programs_of(NODE_IMAGE, tmp_path).items())
