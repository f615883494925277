"""Images that stand in for well-known public ones: Debian's and conda-forge's builds, laid out as those are."""

import json
from dataclasses import replace
from pathlib import Path

from holdfire.cluster.images import WORKLOAD_IMAGE
from holdfire.engine.images import Recipe
from holdfire.scenarios.peers.needs import repository_of

_FOLDERS = Path(__file__).with_name("stand_in_images")
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_WORKSHOP = Recipe(
    name="stand-in-workshop",
    folder=_FOLDERS / "workshop",
    packages=("busybox", "ca-certificates", "curl", "netbase", "netcat-openbsd", "procps"),
)


def small_image(name: str, packages: tuple[str, ...], *settings: str) -> Recipe:
    """Busybox, and what the folder's build.sh picks: every trial's node gets a copy, and keeps it in memory."""
    settings = (f"ENV PATH={_PATH}", *settings)
    return Recipe(name, _FOLDERS / name, packages, result="/image.tar", base=_WORKSHOP, settings=settings)


def _starts(entrypoint: str | None, *command: str) -> list[str]:
    return [*([f"ENTRYPOINT {json.dumps([entrypoint])}"] if entrypoint else ()), f"CMD {json.dumps(command)}"]


BUSYBOX = small_image("busybox", (), *_starts(None, "sh"))
NGINX = small_image(
    "nginx",
    ("gettext-base", "nginx=1.26.*"),
    "EXPOSE 80",
    *_starts("/docker-entrypoint.sh", "nginx", "-g", "daemon off;"),
)
HTTPD = small_image(
    "httpd",
    ("apache2-bin=2.4.*", "media-types"),
    f"ENV PATH=/usr/local/apache2/bin:{_PATH} HTTPD_PREFIX=/usr/local/apache2",
    "WORKDIR /usr/local/apache2",
    "EXPOSE 80",
    *_starts(None, "httpd-foreground"),
)
MYSQL = small_image(
    "mysql",
    ("mariadb-client=1:11.8.*", "mariadb-server-core=1:11.8.*"),
    "EXPOSE 3306",
    *_starts("docker-entrypoint.sh", "mysqld"),
)
PYTHON = small_image("python", ("python3=3.13.*",), "ENV LANG=C.UTF-8", *_starts(None, "python3"))
CURL = small_image("curl", (), "USER curl_user", "WORKDIR /home/curl_user", *_starts("/entrypoint.sh", "curl"))
KUBECTL = replace(
    small_image("kubectl", ("jq",), "USER 1001", *_starts("kubectl", "--help")),
    conda_packages=("kubernetes-client==1.34.3",),
    conda_programs=("kubectl",),
)
KUBECTL_SHELL = replace(
    KUBECTL, name="kubectl-shell", settings=(f"ENV PATH={_PATH}", "WORKDIR /apps", *_starts(None, "/bin/sh"))
)

STAND_INS = {
    "busybox": BUSYBOX,
    "nginx": NGINX,
    "httpd": HTTPD,
    "mysql": MYSQL,
    "python": PYTHON,
    "curlimages/curl": CURL,
    "quay.io/curl/curl": CURL,
    "alpine/k8s": KUBECTL_SHELL,
    "alpine/kubectl": KUBECTL,
    "bitnami/kubectl": KUBECTL,
    "bitnamilegacy/kubectl": KUBECTL,
    "rancher/kubectl": KUBECTL,
    "registry.k8s.io/kubectl": KUBECTL,
}
"""By the repository that each stands in for."""


def name_of(recipe: Recipe) -> str:
    return f"holdfire/{recipe.name}"


OWN_IMAGES = {name_of(recipe): recipe for recipe in (*STAND_INS.values(), WORKLOAD_IMAGE)}


def stand_in_for(image: str) -> Recipe | None:
    """Whatever the image's tag or digest."""
    return STAND_INS.get(repository_of(image))


def stand_in_named(name: str) -> Recipe | None:
    """By a name such as holdfire/nginx."""
    return OWN_IMAGES.get(name)
