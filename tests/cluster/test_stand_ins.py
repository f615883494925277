"""The images that stand in for public ones, each started as a pod would start it."""

import pytest
from docker.types import LogConfig

from holdfire.cluster.images import WORKLOAD_IMAGE
from holdfire.cluster.stand_ins import BUSYBOX, KUBECTL, KUBECTL_SHELL, NGINX, stand_in_for, stand_in_named
from holdfire.core.settings import Settings
from holdfire.core.waiting import Stop
from holdfire.engine.connection import connect
from holdfire.engine.images import ensure_image
from holdfire.engine.reaping import labels, remove_container


class Started:
    def __init__(self, engine, container):
        self.api, self.id = engine.api, container

    def said(self, script):
        return self.api.exec_start(self.api.exec_create(self.id, ["sh", "-c", script])).decode()

    def says_soon(self, script, text):
        return Stop().wait_for(lambda: text in self.said(script), 120, interval=0.2)

    def output(self):
        return self.api.logs(self.id).decode()

    def ended(self):
        return self.api.wait(self.id, timeout=120)["StatusCode"], self.output()


@pytest.fixture
def start():
    engine, containers = connect(), []

    def started(image, *arguments, binds=None, **environment):
        digest = ensure_image(engine, stand_in_for(image), Settings().cache)
        host = engine.api.create_host_config(network_mode="none", binds=binds, log_config=LogConfig(type="json-file"))
        container = engine.api.create_container(
            digest, [*arguments] or None, environment=environment, labels=labels("test", "test"), host_config=host
        )["Id"]
        containers.append(container)
        engine.api.start(container)
        return Started(engine, container)

    yield started
    for container in containers:
        remove_container(engine, container)


@pytest.mark.parametrize(
    ("image", "recipe"),
    [
        ("nginx", NGINX),
        ("docker.io/library/nginx:1.27-alpine", NGINX),
        (f"busybox@sha256:{'0' * 64}", BUSYBOX),
        ("docker.io/bitnami/kubectl:1.30", KUBECTL),
        ("alpine/k8s:1.30.6", KUBECTL_SHELL),
        ("shop.example/nginx:1.27", None),
        ("nginx-exporter", None),
    ],
)
def test_a_stand_in_is_found_by_repository(image, recipe):
    assert stand_in_for(image) is recipe


def test_a_stand_in_is_found_by_its_own_name():
    found = [stand_in_named(name) for name in ("holdfire/nginx", "holdfire/workload", "nginx", "holdfire/node")]
    assert found == [NGINX, WORKLOAD_IMAGE, None, None]


@pytest.mark.slow
def test_the_nc_of_busybox_scans_and_serves(start):
    box = start("busybox", "nc", "-lk", "-p", "81", "-e", "echo", "hello")
    assert box.says_soon("nc 127.0.0.1 81", "hello")
    assert box.said("nc -z -w 3 127.0.0.1 81; echo $?; nc -z -w 3 127.0.0.1 82; echo $?") == "0\n1\n"
    assert box.said("httpd -p 83 -h /etc; wget -T 3 -qO- 127.0.0.1:83/passwd").startswith("root:")


@pytest.mark.slow
def test_nginx_runs_its_hooks_fills_its_templates_and_logs_to_its_output(start, tmp_path):
    (tmp_path / "a.conf.template").write_text('server { listen ${PORT}; return 200 "$GREETING $uri"; }')
    (hook := tmp_path / "hook").write_text("export GREETING=hello")
    hook.chmod(0o755)
    binds = [f"{tmp_path}:/etc/nginx/templates:ro", f"{hook}:/docker-entrypoint.d/10-greeting.envsh:ro"]
    nginx = start("nginx", binds=binds, PORT="81")
    assert nginx.says_soon("curl -s 127.0.0.1", "Welcome to nginx!")
    assert nginx.said("wget -qO- 127.0.0.1:81/there") == "hello /there"
    assert nginx.said("cat /run/nginx.pid; id -u nginx; pgrep -u nginx -c nginx >/dev/null; echo $?") == "1\n101\n0\n"
    assert Stop().wait_for(lambda: '"GET /there HTTP/1.1" 200' in nginx.output(), 30)


@pytest.mark.drill
def test_httpd_serves_its_folder(start):
    httpd = start("httpd:alpine")
    assert httpd.says_soon("echo mine >htdocs/a; wget -qO- 127.0.0.1/a", "mine")
    assert Stop().wait_for(lambda: '"GET /a HTTP/1.1" 200' in httpd.output(), 30)


@pytest.mark.drill
def test_mysql_makes_the_accounts_and_the_database_that_it_is_asked_for(start, tmp_path):
    (tmp_path / "a.sql").write_text("CREATE TABLE t AS SELECT 'seeded' AS c;")
    asked = {"MYSQL_ROOT_PASSWORD": "it's\\", "MYSQL_DATABASE": "shop", "MYSQL_USER": "a", "MYSQL_PASSWORD": "b"}
    mysql = start("mysql:8.0", binds=[f"{tmp_path}:/docker-entrypoint-initdb.d:ro"], **asked)
    assert mysql.says_soon("mysql -h 127.0.0.1 -ua -pb shop -e 'SELECT c FROM t'", "seeded"), mysql.output()
    assert "42" in mysql.said("""mysql -h 127.0.0.1 -uroot "-p$MYSQL_ROOT_PASSWORD" -e 'SELECT 6 * 7'""")
    assert "Access denied" in mysql.said("mysql -h 127.0.0.1 -uroot -e 'SELECT 1'")
    code, output = start("mysql").ended()
    assert (code, "needs MYSQL_ROOT_PASSWORD" in output) == (1, True)


@pytest.mark.drill
@pytest.mark.parametrize(
    ("image", "arguments", "expected"),
    [
        ("python:3.9-slim", ("python", "-c", "import sqlite3, ssl, http.server; print('é', 6 * 7)"), "é 42"),
        ("curlimages/curl", ("--version",), "libcurl/"),
        ("curlimages/curl", ("id", "-un"), "curl_user"),
        ("bitnami/kubectl", ("version", "--client"), "Client Version"),
        (
            "alpine/k8s",
            ("bash", "-c", "kubectl version --client -o json | jq -r .clientVersion.major; pwd"),
            "1\n/apps",
        ),
    ],
)
def test_a_tool_takes_its_arguments_as_the_public_image_does(start, image, arguments, expected):
    code, output = start(image, *arguments).ended()
    assert (code, expected in output) == (0, True), output
