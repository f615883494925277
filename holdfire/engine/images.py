"""Images built on first use, and found again by the hash of their recipe."""

import hashlib
import json
import os
import platform
import shlex
import ssl
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from docker.types import LogConfig
from filelock import FileLock

from holdfire.core.daemon import last_lines
from holdfire.core.disk import full_disk_among, full_disk_behind, full_disk_in
from holdfire.core.errors import InfrastructureError
from holdfire.core.proxies import proxy_named
from holdfire.engine.base_image import BASE_TAG, make_base
from holdfire.engine.conda import fetch_programs
from holdfire.engine.connection import Engine, engine_errors, inspect_image
from holdfire.engine.reaping import OWNER_LABEL, ROLE_LABEL, RUN_LABEL, labels, remove_container
from holdfire.engine.releases import arm_release, fetch_release

Report = Callable[[str], None]

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")
_MIRROR_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL", "NPM_CONFIG_REGISTRY")
_INSTALL = """
export DEBIAN_FRONTEND=noninteractive
apt-get update -q
apt-get install -qy --no-install-recommends "$@"
bash -eu /opt/holdfire/build.sh
rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /var/cache/apt/*.bin /opt/holdfire/build.sh /tmp/proxies
"""


@dataclass(frozen=True)
class Recipe:
    """What goes into one of Holdfire's images. Its hash is the image's tag."""

    name: str
    folder: Path
    """Copied to /opt/holdfire. Its build.sh runs last."""
    packages: tuple[str, ...]
    conda_packages: tuple[str, ...] = ()
    conda_programs: tuple[str, ...] = ()
    result: str | None = None
    """A tar file that build.sh writes. If set, the image holds only what is in that file."""
    includes: Mapping[str, "Recipe"] = field(default_factory=dict)
    """Other images, each saved as an archive at the given path."""
    base: "Recipe | None" = None
    """The image that it adds to, if not plain Debian."""
    conda_folders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Packages that need their libraries, each set installed whole at the given path."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """For build.sh."""
    remedy: str = "The first run needs Debian's packages. Check the network and the free disk space, and try again."
    settings: tuple[str, ...] = ()
    """For an image made from `result`: Dockerfile lines such as ENV, USER, ENTRYPOINT and CMD."""

    @cached_property
    def files(self) -> dict[str, Path]:
        return {path.name: path for path in sorted(self.folder.iterdir()) if path.is_file()}

    @cached_property
    def tag(self) -> str:
        contents = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in self.files.items()}
        included = {path: recipe.tag for path, recipe in self.includes.items()}
        parts = [BASE_TAG, _INSTALL, self.packages, self.conda_packages, self.conda_programs, self.result]
        layer = [self.base.tag, self.conda_folders, self.variables] if self.base else []
        digest = hashlib.sha256(json.dumps([*parts, contents, included, *layer, *self.settings]).encode()).hexdigest()
        return f"holdfire/{self.name}:{digest[:16]}"


def find_image(engine: Engine, tag: str) -> str | None:
    return str(found["Id"]) if (found := inspect_image(engine, tag)) else None


def ensure_image(engine: Engine, recipe: Recipe, cache: Path, report: Report = lambda _: None) -> str:
    """The digest of the recipe's image."""

    def debian() -> None:
        make_base(engine, BASE_TAG, lambda line: report(f"base image: {line}"))

    def build() -> None:
        base = (
            ensure_image(engine, recipe.base, cache, report) if recipe.base else _once(engine, BASE_TAG, cache, debian)
        )
        included = {path: ensure_image(engine, other, cache, report) for path, other in recipe.includes.items()}
        _build(engine, recipe, base, included, cache, lambda line: report(f"{recipe.name} image: {line}"))

    return _once(engine, recipe.tag, cache, build)


@contextmanager
def archive_of(engine: Engine, container_id: str, path: str) -> Iterator[tarfile.TarFile]:
    with tempfile.TemporaryFile() as spool:
        spool.writelines(engine.api.get_archive(container_id, path)[0])
        spool.seek(0)
        with tarfile.open(fileobj=spool) as archive:
            yield archive


def programs_of(recipe: Recipe, cache: Path) -> dict[str, Path]:
    """From conda-forge, but for those that it lacks on Arm."""
    found, specs = dict[str, Path](), list(recipe.conda_packages)
    for spec in recipe.conda_packages if platform.machine() == "aarch64" else ():
        if releases := {name: it for name in recipe.conda_programs if (it := arm_release(spec, name))}:
            found |= {name: fetch_release(release, cache) for name, release in releases.items()}
            specs.remove(spec)
    return {name: found.get(name) or fetch_programs(specs, cache) / name for name in recipe.conda_programs}


def _once(engine: Engine, tag: str, cache: Path, build: Callable[[], None]) -> str:
    if image := find_image(engine, tag):
        return image
    for scheme in ("http", "https"):
        proxy_named(scheme)  # The build would go round a proxy that was set aside as unusable.
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f"{tag.partition(':')[0].replace('/', '-')}.lock"), engine_errors(f"building {tag}"):
        if not find_image(engine, tag):
            try:
                build()
            except InfrastructureError as error:
                folders = engine.data_folder, cache, Path(tempfile.gettempdir())
                said = full_disk_in(error.cause, " or ".join(map(str, folders)))
                raise full_disk_behind(error) or full_disk_among(*folders) or said or error from None
        return str(engine.api.inspect_image(tag)["Id"])


def _build(engine: Engine, recipe: Recipe, base: str, included: dict[str, str], cache: Path, report: Report) -> None:
    files = {f"opt/holdfire/{name}": path for name, path in recipe.files.items()}
    if recipe.conda_packages:
        report(f"fetching {', '.join(recipe.conda_packages)}")
        files |= {f"usr/local/bin/{name}": path for name, path in programs_of(recipe, cache).items()}
    for place, specs in recipe.conda_folders.items():
        report(f"fetching {', '.join(specs)}")
        prefix = fetch_programs(specs, cache, place).parent
        files |= {f"{place.strip('/')}/{name}": prefix / name for name in ("bin", "lib")}
    if recipe.base and (trusted := ssl.get_default_verify_paths().cafile):
        files["tmp/trusted.pem"] = Path(trusted)
    container_id = engine.api.create_container(
        base,
        ["bash", "-euc", f". /tmp/proxies{_INSTALL}", "install", *recipe.packages],
        labels=labels("build", "build"),
        use_config_proxy=False,
        host_config=engine.api.create_host_config(network_mode="host", log_config=LogConfig(type="none")),
    )["Id"]
    try:
        report("copying files")
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as spool:
            files |= _saved_images(engine, included, Path(folder)) | _variables_file(recipe, Path(folder))
            engine.api.put_archive(container_id, "/", _pack(files, spool))
        _install(engine, recipe, container_id, report)
        report("saving")
        _save(engine, recipe, container_id)
    finally:
        remove_container(engine, container_id)


def _saved_images(engine: Engine, images: dict[str, str], folder: Path) -> dict[str, Path]:
    saved = {path.lstrip("/"): folder / image for path, image in images.items()}
    for file in saved.values():
        file.write_bytes(b"".join(engine.api.get_image(file.name)))
    return saved


def _variables_file(recipe: Recipe, folder: Path) -> dict[str, Path]:
    """A file, because environment variables would be committed to the image with any password in them."""
    values = {name: os.environ.get(name) or os.environ.get(name.upper()) for name in _PROXY_VARIABLES}
    values |= {name: os.environ.get(name) or os.environ.get(name.lower()) for name in _MIRROR_VARIABLES}
    values |= recipe.variables
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in values.items() if value]
    (folder / "proxies").write_text("".join(lines))
    return {"tmp/proxies": folder / "proxies"}


def _pack(files: Mapping[str, Path], spool: IO[bytes]) -> IO[bytes]:
    with tarfile.open(fileobj=spool, mode="w") as archive:
        for name, path in files.items():
            if path.is_dir():
                archive.add(path, name, filter=_for_everyone)
                continue
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = path.stat().st_size, 0o755
            with path.open("rb") as content:
                archive.addfile(entry, content)
    spool.seek(0)
    return spool


def _for_everyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.mode = 0, 0, 0o755
    return entry


def _install(engine: Engine, recipe: Recipe, container_id: str, report: Report) -> None:
    stream = engine.api.attach(container_id, stream=True)
    engine.api.start(container_id)
    log = ""
    for chunk in stream:
        log += chunk.decode(errors="replace")
        report(last_lines(log[-500:], 1))
    if engine.api.wait(container_id)["StatusCode"]:
        raise InfrastructureError(f"Building the {recipe.name} image failed:\n{last_lines(log, 8)}", recipe.remedy)


def _save(engine: Engine, recipe: Recipe, container_id: str) -> None:
    repository, _, tag = recipe.tag.partition(":")
    if recipe.result is None:
        # Containers inherit an image's labels, and must not seem to belong to this process.
        cleared = [f'LABEL {label}=""' for label in (RUN_LABEL, OWNER_LABEL, ROLE_LABEL)]
        engine.api.commit(container_id, repository, tag, changes=[*cleared, 'CMD ["bash"]'])
        return
    with archive_of(engine, container_id, recipe.result) as archive:
        root = archive.extractfile(archive.getmembers()[0])
        content = root.read() if root else b""
    settings = recipe.settings or ("ENV PATH=/bin", 'CMD ["sh"]')
    engine.api.import_image_from_data(content, repository, tag, changes=[*settings])
