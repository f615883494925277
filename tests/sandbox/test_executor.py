import json
import socket
import textwrap
from dataclasses import replace

import pytest

from holdfire.core.errors import InfrastructureError, InvalidInputError
from holdfire.core.owner import make_scratch
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine.images import ensure_image
from holdfire.sandbox import executor as executor_module
from holdfire.sandbox.executor import DockerExecutor
from holdfire.sandbox.images import SANDBOX_IMAGE, ensure_toolbox
from holdfire.sandbox.spec import SandboxSpec


@pytest.fixture(scope="module")
def run(engine):
    image = ensure_image(engine, SANDBOX_IMAGE, Settings().cache)
    executor = DockerExecutor(engine, ensure_toolbox(engine, image, Settings().cache), make_scratch(), "test")

    def run(code="", **changes):
        spec = SandboxSpec(image, ("python3", "-c", textwrap.dedent(code)), deadline_seconds=60)
        with executor.folder() as folder:
            return executor.run(replace(spec, **changes), folder, Stop())

    return run


def test_the_sandbox_has_only_a_loopback_of_its_own(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        socket.create_connection(("127.0.0.1", port)).close()
        result = run(f"""
            import json, socket
            print(json.dumps([socket.if_nameindex(), socket.socket().connect_ex(("localhost", {port}))]))
        """)
    interfaces, outcome = json.loads(result.stdout)
    assert [name for _, name in interfaces] == ["lo"]
    assert outcome == 111, "connection refused"


def test_the_sandbox_has_no_rights_and_nothing_of_the_host(run, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "from-the-host")
    result = run("""
        import json, os, subprocess
        status = dict(line.rstrip().partition(":\\t")[::2] for line in open("/proc/self/status"))
        sockets = subprocess.run("find / -type s -not -path '/proc/*'", shell=True, capture_output=True, text=True)
        writable = [path for path in ("/", "/etc", "/usr", "/run/trial", "/.holdfire", "/tmp", os.environ["HOME"])
                    if os.access(path, os.W_OK)]
        print(json.dumps([os.getuid(), status, dict(os.environ), sockets.stdout, writable]))
    """)
    user, status, environment, sockets, writable = json.loads(result.stdout)
    assert user != 0
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    assert set(environment) <= {"HOME", "HOSTNAME", "LANG", "PATH", "PWD", "SHLVL"}
    assert (sockets, writable) == ("", ["/tmp", "/home/agent"])
    isolation = result.proof.isolation
    assert (isolation.memory_bytes, isolation.memory_and_swap_bytes) == (512 << 20, 512 << 20)
    assert (isolation.cpus, isolation.pids) == (1, 256)


def test_input_and_both_outputs_arrive_whole(run):
    result = run("import sys; print(sys.stdin.read()); print('\\x01é', file=sys.stderr)", stdin="ü".encode() * 100_000)
    assert (result.stdout, result.stderr, result.exit_code) == ("ü" * 100_000 + "\n", "\x01é\n", 0)


def test_more_than_ten_files_are_collected(run):
    paths = [f"/tmp/{number}" for number in range(12)]
    result = run(f"import pathlib\nfor path in {paths}: pathlib.Path(path).write_text(path)", collect=paths)
    assert (result.collected, result.stderr) == ({path: path for path in paths}, "")


def test_a_tag_is_refused_with_the_line_to_write(run, engine):
    with pytest.raises(InvalidInputError, match=f"image: {engine.api.inspect_image(SANDBOX_IMAGE.tag)['Id']}"):
        run(image=SANDBOX_IMAGE.tag)


@pytest.mark.parametrize("loosened", [{"read_only": False}, {"cap_add": ["CHOWN"]}, {"pids_limit": None}])
def test_a_container_with_less_isolation_is_never_started(run, monkeypatch, loosened):
    strict = executor_module.host_options
    monkeypatch.setattr(executor_module, "host_options", lambda *arguments: {**strict(*arguments), **loosened})
    with pytest.raises(InfrastructureError, match="did not apply"):
        run()
