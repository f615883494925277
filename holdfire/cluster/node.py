"""The embedded cluster: a real Kubernetes node in one networkless container."""

import io
import json
import shutil
import socket
import tarfile
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import yaml
from docker.errors import NotFound
from docker.types import LogConfig, Mount

from holdfire.cluster.keys import API_HOST, Authority
from holdfire.cluster.kube import Kube, RefusedError
from holdfire.core.daemon import last_lines
from holdfire.core.endpoint import Endpoint, unix_connection
from holdfire.core.errors import InfrastructureError, InvalidInputError, ScenarioError
from holdfire.core.model import Model
from holdfire.core.waiting import Stop
from holdfire.engine.connection import Engine, engine_errors, require_digest
from holdfire.engine.reaping import remove_container
from holdfire.evidence.manifests import dig
from holdfire.provenance.labels import NodeProof

NODE_NAME = "node-1"
_PIN = " (`holdfire pin FILE` rewrites the scenario)"
_BOOT_SECONDS = 180
_PLATFORM = Path(__file__).with_name("platform.yaml")
_PROBE_POD = {"kind": "Pod", "metadata": {"name": "admission-test"}}
_HOST_PATH_POD = {
    **_PROBE_POD,
    "spec": {"containers": [{"name": "c", "image": "none"}], "volumes": [{"name": "v", "hostPath": {"path": "/"}}]},
}
# With these, containerd would ignore manifest.json, and the name given in it.
_OCI_INDEX = ("index.json", "oci-layout")


class Handover(Model):
    """What another process needs to take over a running node."""

    image: str
    folder: Path
    container_id: str
    kubernetes_version: str
    authority_key: str


class Node:
    """One embedded cluster's container, with its certificates, its audit log and an administrator's client."""

    def __init__(self, engine: Engine, image: str, scratch: Path, shared: bool, given: Handover | None = None) -> None:
        self.engine = engine
        self.image = image
        self.shared = shared
        self.node_selector: dict[str, str] = {}
        self.folder = given.folder if given else Path(tempfile.mkdtemp(prefix="", dir=scratch))
        self.audit_log = self.folder / "audit.log"
        self.container_id = given.container_id if given else ""
        self._version = given.kubernetes_version if given else ""
        self._loading = threading.Lock()
        self._loaded: dict[str, str] = {}
        self._authority = Authority(self.folder, given.authority_key.encode() if given else None)
        self.kube = Kube(self.identity("platform:admin", "system:masters"))

    def boot(self, labels: dict[str, str], stop: Stop) -> Self:
        try:
            self._start(labels)
            self._await("its API", lambda: self.kube.send("GET", "/readyz"), stop)
            for manifest in yaml.load_all(_PLATFORM.read_text(), yaml.CSafeLoader):
                self.kube.create(manifest)
            self._await("its admission policy", self._refuses_host_paths, stop)
            # Policies that change a pod come into force apart from those that refuse one, and often later.
            self._await("its policy for images", lambda: self.waives_pull("busybox"), stop)
            self._await("its kubelet", self._schedulable, stop)
            self._version = self.kube.call("GET", "/version")["gitVersion"]
        except BaseException:
            self.remove()
            raise
        return self

    @property
    def proof(self) -> NodeProof:
        return NodeProof(image=self.image, container_id=self.container_id, kubernetes_version=self._version)

    @property
    def handover(self) -> Handover:
        return Handover(**dict(self.proof), folder=self.folder, authority_key=self._authority.key.decode())

    def identity(self, user: str, group: str) -> Endpoint:
        try:
            credential = self._authority.issue(user.replace(":", "-"), user, group)
        except OSError as error:
            raise InfrastructureError(f"could not write a certificate: {error}") from error
        return Endpoint(API_HOST, self.folder / "api.sock", self._authority.certificate, credential)

    def dial(self, address: str, port: int, timeout: float) -> socket.socket:
        """A connection to an address inside the cluster, made from the node itself."""
        try:
            connection = unix_connection(self.folder / "dial.sock", timeout)
            connection.sendall(f"{address} {port}\n".encode())
        except OSError as error:
            raise InfrastructureError(f"the node did not take a probe: {error}") from error
        return connection

    def load_images(self, images: Mapping[str, str]) -> None:
        for name, digest in images.items():
            with self._loading:
                if name not in self._loaded:
                    aliases = [it for it in images if images[it] == digest and it not in (name, *self._loaded)]
                    load_image(self.engine, self.container_id, self.folder, name, digest, aliases)
                    self._loaded |= dict.fromkeys((name, *aliases), digest)
                if self._loaded[name] != digest:
                    raise ScenarioError(f"another scenario gives {name} another digest: set `cluster: own`")

    def waives_pull(self, image: str) -> bool:
        """Whether a pod that insists on pulling the image is changed to use the node's own copy."""
        spec = {"containers": [{"name": "c", "image": image, "imagePullPolicy": "Always"}]}
        pod = self.kube.create({**_PROBE_POD, "spec": spec}, "default", dry_run=True)
        return bool(pod["spec"]["containers"][0]["imagePullPolicy"] != "Always")

    def check_alive(self) -> None:
        self._check_running()
        self.kube.send("GET", "/livez")

    def outlast_stall(self, stop: Stop) -> None:
        """Unlike `check_alive`, it gives a node that runs and does not answer as long as a boot may take."""
        self._await("its API", lambda: self.kube.send("GET", "/livez"), stop)

    def remove(self, keep_folder: bool = False) -> None:
        self.kube.close()
        if self.container_id:
            remove_container(self.engine, self.container_id)
        if not keep_folder:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self, labels: dict[str, str]) -> None:
        api = self.engine.api
        with engine_errors("starting the cluster's node"):
            self._authority.write_node_files()
            self.audit_log.touch()
            if self.shared:
                (self.folder / "shared").touch()
            host = api.create_host_config(
                network_mode="none",
                init=True,
                cgroupns="private",
                cap_add=["SYS_ADMIN", "NET_ADMIN", "NET_RAW", "SYS_PTRACE", "DAC_READ_SEARCH"],
                security_opt=["seccomp=unconfined", "apparmor=unconfined", "label=disable"],
                # In memory: what a pod writes counts against its own limit, and nothing outlives the container.
                tmpfs=dict.fromkeys(("/run", "/var/lib/containerd", "/var/lib/kubelet"), "rw,exec,suid,dev,mode=755"),
                mounts=[Mount("/cluster", str(self.folder), type="bind")],
                log_config=LogConfig(type="json-file", config={"max-size": "1m"}),
            )
            host.update(MaskedPaths=[], ReadonlyPaths=[])  # boot.sh makes the host's sysctls read-only itself.
            self.container_id = api.create_container(
                self.image,
                ["/opt/holdfire/boot.sh"],
                hostname=NODE_NAME,
                use_config_proxy=False,
                labels=labels,
                host_config=host,
            )["Id"]
            api.start(self.container_id)

    def _check_running(self) -> None:
        with engine_errors("inspecting the cluster's node"):
            try:
                if self.engine.api.inspect_container(self.container_id)["State"]["Running"]:
                    return
                said = last_lines(self.engine.api.logs(self.container_id, tail=6).decode(errors="replace"))
            except NotFound:
                said = ""
        raise InfrastructureError("the cluster's node died" + (f": {said}" if said else ""))

    def _await(self, part: str, ready: Callable[[], object], stop: Stop) -> None:
        def check() -> bool:
            with suppress(InfrastructureError, RefusedError):
                if ready():
                    return True
            self._check_running()
            return False

        if not stop.wait_for(check, _BOOT_SECONDS, interval=0.15):
            raise InfrastructureError(f"the cluster's node started, but {part} was not ready in {_BOOT_SECONDS} s")

    def _refuses_host_paths(self) -> bool:
        try:
            self.kube.create(_HOST_PATH_POD, "default", dry_run=True)
        except RefusedError as refusal:
            return "platform-pods" in refusal.cause
        return False

    def _schedulable(self) -> bool:
        node = self.kube.get("Node", NODE_NAME)
        conditions = {c["type"]: c["status"] for c in dig(node, "status", "conditions") or ()}
        return conditions.get("Ready") == "True" and not dig(node, "spec", "taints")


def load_image(
    engine: Engine, node_id: str, node_folder: Path, name: str, digest: str, aliases: Sequence[str] = ()
) -> None:
    names = [it if ":" in it.rpartition("/")[2] else f"{it}:latest" for it in (name, *aliases)]
    try:
        image_id = require_digest(engine, digest, write_as=f"images: {{{{{json.dumps(name)}: {{}}}}}}{_PIN}")
    except InvalidInputError as error:
        raise ScenarioError(f"{error.cause} {error.remedy}") from error
    with engine_errors(f"copying {name} into the node"), tempfile.NamedTemporaryFile(dir=node_folder) as named:
        with tempfile.TemporaryFile() as saved:
            saved.writelines(engine.api.get_image(image_id))
            saved.seek(0)
            with tarfile.open(fileobj=saved) as source, tarfile.open(named.name, "w") as target:
                _copy_with_names(source, target, names)
        command = ["ctr", "-n", "k8s.io", "images", "import", f"/cluster/{Path(named.name).name}"]
        execution = engine.api.exec_create(node_id, command)["Id"]
        output = engine.api.exec_start(execution).decode(errors="replace")
        if engine.api.exec_inspect(execution)["ExitCode"]:
            raise InfrastructureError(f"the node could not load {name}: {last_lines(output, 2)}")


def _copy_with_names(source: tarfile.TarFile, target: tarfile.TarFile, names: list[str]) -> None:
    for member in source:
        content = source.extractfile(member) if member.isfile() else None
        if member.name == "manifest.json" and content:
            renamed = json.dumps([{**json.load(content)[0], "RepoTags": names}]).encode()
            member.size, content = len(renamed), io.BytesIO(renamed)
        if member.name not in _OCI_INDEX:
            target.addfile(member, content)
