"""Renders a Helm chart or a Kustomize folder, in a sandbox with no network."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from holdfire.core.documents import parse_documents, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.core.owner import make_scratch
from holdfire.core.reading.source import MEBIBYTE, read_bytes
from holdfire.core.settings import Settings
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect
from holdfire.engine.images import ensure_image
from holdfire.evidence.manifests import dig
from holdfire.provenance.record import new_run_id
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox
from holdfire.sandbox.spec import TRIAL_FOLDER, Limits, SandboxSpec
from holdfire.scaffold.app import slug

CHART = "Chart.yaml"
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
RENDERED_IN = "rendered-namespace"
"""What a chart is told that its namespace is. It occurs nowhere else, so every use can be found."""

_MOST_BYTES = 64 * MEBIBYTE
_SECONDS = 120
_KUBERNETES = "1.34.3"
_FOLDER = f"{TRIAL_FOLDER}/source"


def render_chart(
    chart: Path, values: Sequence[Path], settings: Sequence[str], report: Callable[[str], None]
) -> tuple[str, str]:
    """The release's name, and its manifests."""
    if chart.is_dir():
        name = slug(str(dig(_first_in(chart / CHART), "name") or chart.resolve().name))
        files = {f"chart/{it.relative_to(chart)}": it for it in _tree(chart)}
    else:
        name, files = slug(chart.stem.rpartition("-")[0] or chart.stem), {"chart.tgz": chart}
    contents = _contents(files, chart) | {f"{n}.yaml": read_text(it).encode() for n, it in enumerate(values)}
    command = ["helm", "template", name, f"{_FOLDER}/chart{'.tgz' * chart.is_file()}", "--namespace", RENDERED_IN]
    command += ["--include-crds", "--skip-tests", "--kube-version", _KUBERNETES]
    command += [*(f"--values={_FOLDER}/{n}.yaml" for n in range(len(values))), *(f"--set={it}" for it in settings)]
    remedy = "Give what it needs with --values or --set. If it has dependencies, run `helm dependency build` first."
    return name, _run(command, contents, chart, remedy, report)


def render_kustomization(folder: Path, report: Callable[[str], None]) -> str:
    folder, needed = folder.resolve(), set[Path]()
    _follow(folder, needed)
    root = Path(os.path.commonpath([folder, *needed]))
    contents = _contents({str(it.relative_to(root)): it for it in needed}, folder)
    command = [
        "kubectl",
        "kustomize",
        "--load-restrictor=LoadRestrictionsNone",
        f"{_FOLDER}/{folder.relative_to(root)}",
    ]
    remedy = "If it needs the network or a plugin, run `kubectl kustomize` yourself, and give --from its output."
    return _run(command, contents, folder, remedy, report)


def _first_in(path: Path) -> Any:
    return next((it.data for it in parse_documents(read_text(path), path, last_key_wins=True)), None)


def _tree(folder: Path) -> Iterator[Path]:
    """Helm follows links, as to a chart that several share. One that leads back up is not followed."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = [it for it in folders if it != ".git" and not here.is_relative_to(Path(parent, it).resolve())]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def _follow(folder: Path, needed: set[Path]) -> None:
    """Adds the files that a kustomization names, wherever they lie, and nothing else."""
    file = next((folder / name for name in KUSTOMIZATIONS if (folder / name).is_file()), None)
    if file is None or file in needed:
        return
    needed.add(file)
    for text in _texts(_first_in(file)):
        # A generator's file may be written KEY=PATH.
        path = Path(os.path.normpath(folder / text.rpartition("=")[2]))
        with suppress(OSError, ValueError):  # Most texts are no path, and some cannot be one.
            if path.is_file():
                needed.add(path)
            elif path.is_dir():
                _follow(path, needed)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str) and not value.rpartition("=")[2].startswith("/"):
        yield value


def _contents(files: Mapping[str, Path], source: Path) -> dict[str, bytes]:
    if sum(it.stat().st_size for it in files.values()) > _MOST_BYTES:
        cause = f"Its files are larger than {_MOST_BYTES // MEBIBYTE} MiB together."
        raise InvalidInputError(cause, "Render it yourself, and give --from the output.", file=source)
    return {name: read_bytes(path, _MOST_BYTES) for name, path in files.items()}


def _run(
    command: Sequence[str], files: Mapping[str, bytes], source: Path, remedy: str, report: Callable[[str], None]
) -> str:
    engine, cache = connect(), Settings().cache
    image = ensure_image(engine, SANDBOX_IMAGE, cache, report)
    report(f"rendering {source}")
    inside = {f"source/{name}": content for name, content in files.items()}
    spec = SandboxSpec(image, command, _SECONDS, files=inside, limits=Limits(memory_mb=2048, output_kb=32 * 1024))
    scratch = make_scratch()
    try:
        executor = DockerExecutor(engine, ensure_toolbox(engine, image, cache), scratch, new_run_id())
        with executor.folder() as folder:
            result = executor.run(spec, folder, Stop())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if result.exit_code != 0:
        said = one_line(result.stderr.replace(f"{_FOLDER}/", ""), 600) or result.ending.name.lower().replace("_", " ")
        raise InvalidInputError(f"`{' '.join(command[:2])}` could not render this: {said}", remedy, file=source)
    return result.stdout
