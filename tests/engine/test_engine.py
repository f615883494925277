import json
import socket
import subprocess
import sys
import uuid

import pytest

from holdfire.cluster.images import WORKLOAD_IMAGE
from holdfire.core.errors import HoldfireError, InvalidInputError
from holdfire.core.owner import KEPT, owner_of
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine import base_image, kernel
from holdfire.engine.connection import refuse_unusable, require_digest
from holdfire.engine.images import Recipe, ensure_image
from holdfire.engine.reaping import RUN_LABEL, labels, reap_abandoned, remove_container
from tests.support.process import holdfire


@pytest.fixture(scope="module")
def small_image(engine):
    return ensure_image(engine, WORKLOAD_IMAGE, Settings().cache)


@pytest.fixture
def registry(tmp_path):
    """A real registry on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    storage = {"filesystem": {"rootdirectory": str(tmp_path)}}
    (tmp_path / "config").write_text(
        json.dumps({"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}})
    )
    with subprocess.Popen(
        ["docker-registry", "serve", tmp_path / "config"], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as process:
        try:
            with socket.socket() as probe:
                assert Stop().wait_for(lambda: probe.connect_ex(("127.0.0.1", port)) == 0, timeout=30)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def test_without_mmdebstrap_the_base_is_pulled_and_then_known_by_digest(engine, small_image, registry, monkeypatch):
    official, name = f"{registry}/debian:slim", f"holdfire-test/base:{uuid.uuid4().hex}"
    engine.api.tag(small_image, *official.rsplit(":", 1))
    engine.api.push(official)
    engine.api.remove_image(official)
    monkeypatch.setattr(base_image.shutil, "which", lambda _: None)
    try:
        base_image.make_base(engine, name, lambda _: None, official)
        assert engine.api.inspect_image(name)["Id"] == small_image
        with pytest.raises(InvalidInputError, match=r"Write this instead: image: \S+/debian@sha256:") as refusal:
            require_digest(engine, official)
        assert require_digest(engine, refusal.value.remedy.rpartition(" ")[2]) == small_image
    finally:
        engine.api.remove_image(official)
        engine.api.remove_image(name)


def test_a_recipe_is_named_by_its_content(tmp_path):
    def tag(script, packages=("jq",)):
        (tmp_path / "build.sh").write_text(script)
        return Recipe("example", tmp_path, packages).tag

    assert tag("a") == tag("a")
    assert len({tag("a"), tag("b"), tag("a", ("curl",))}) == 3


def test_only_what_a_dead_process_made_is_reaped(engine, small_image):
    run_id = uuid.uuid4().hex
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        owners = {"mine": "", "dead": owner_of(other.pid), "kept": KEPT}
        other.communicate(b"\n")
    made = {
        n: engine.api.create_container(small_image, labels=labels(run_id, "test", o))["Id"] for n, o in owners.items()
    }
    try:
        reap_abandoned(engine)
        left = {found["Id"] for found in engine.api.containers(all=True, filters={"label": f"{RUN_LABEL}={run_id}"})}
        assert left == {made["mine"], made["kept"]}
    finally:
        for container_id in made.values():
            remove_container(engine, container_id)


@pytest.mark.parametrize(
    ("change", "named"),
    [({"OperatingSystem": "Docker Desktop"}, "Docker Desktop"), ({"PidsLimit": False}, "PidsLimit")],
)
def test_an_engine_that_cannot_serve_is_named(engine, change, named):
    with pytest.raises(HoldfireError, match=named):
        refuse_unusable({**engine.api.info(), **change})


def test_doctor_tries_the_whole_path(tmp_path, engine):
    result = holdfire("doctor", "--json", home=tmp_path)
    checks = [(check["name"], check["ok"]) for check in json.loads(result.stdout)["checks"]]
    assert checks == [("home", True), ("engine", True), ("images", True), ("gateway", True), ("cluster", True)]
    assert result.returncode == 0


def test_doctor_names_a_remote_engine(tmp_path):
    result = holdfire("doctor", home=tmp_path, variables={"DOCKER_HOST": "tcp://127.0.0.1:1"})
    assert result.returncode == 1
    assert "is remote" in result.stdout
    assert "Unset DOCKER_HOST" in result.stdout


def test_a_pin_that_has_lost_its_name_is_found_by_its_digest(engine, small_image):
    assert require_digest(engine, f"team/agent@{small_image}") == small_image
    with pytest.raises(InvalidInputError, match="does not hold the image team/agent@"):
        require_digest(engine, f"team/agent@sha256:{'0' * 64}")


def test_a_kernel_is_said_to_lack_only_what_its_own_list_lacks(monkeypatch):
    listed = "".join(f"CONFIG_{name}=m\n" for name in kernel.NEEDED)
    without = listed.replace("CONFIG_NFT_NUMGEN=m", "# CONFIG_NFT_NUMGEN is not set")
    for options, lacking in ((listed, []), (without, ["NFT_NUMGEN"]), (None, [])):
        monkeypatch.setattr(kernel, "configuration", lambda options=options: options)
        assert kernel.lacking_options() == lacking
