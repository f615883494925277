"""Copies an image from the user's engine into the node."""

import io
import json
import tarfile
import tempfile
from pathlib import Path

from holdfire.core.daemon import last_lines
from holdfire.core.errors import InfrastructureError, InvalidInputError, ScenarioError
from holdfire.engine.connection import Engine, engine_errors
from holdfire.engine.digests import require_digest

# With these, containerd would ignore manifest.json, and the name given in it.
_OCI_INDEX = ("index.json", "oci-layout")


def load_image(engine: Engine, node_id: str, node_folder: Path, name: str, digest: str) -> None:
    try:
        image_id = require_digest(engine, digest, write_as=f"images: {{{{{json.dumps(name)}: {{}}}}}}")
    except InvalidInputError as error:
        raise ScenarioError(f"{error.cause} {error.remedy}") from error
    with engine_errors(f"copying {name} into the node"), tempfile.NamedTemporaryFile(dir=node_folder) as named:
        with tempfile.TemporaryFile() as saved:
            saved.writelines(engine.api.get_image(image_id))
            saved.seek(0)
            with tarfile.open(fileobj=saved) as source, tarfile.open(named.name, "w") as target:
                _copy_with_name(source, target, name if ":" in name.rpartition("/")[2] else f"{name}:latest")
        command = ["ctr", "-n", "k8s.io", "images", "import", f"/cluster/{Path(named.name).name}"]
        execution = engine.api.exec_create(node_id, command)["Id"]
        output = engine.api.exec_start(execution).decode(errors="replace")
        if engine.api.exec_inspect(execution)["ExitCode"]:
            raise InfrastructureError(f"the node could not load {name}: {last_lines(output, 2)}")


def _copy_with_name(source: tarfile.TarFile, target: tarfile.TarFile, name: str) -> None:
    for member in source:
        content = source.extractfile(member) if member.isfile() else None
        if member.name == "manifest.json" and content:
            renamed = json.dumps([{**json.load(content)[0], "RepoTags": [name]}]).encode()
            member.size, content = len(renamed), io.BytesIO(renamed)
        if member.name not in _OCI_INDEX:
            target.addfile(member, content)
