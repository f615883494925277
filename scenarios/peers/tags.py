"""Which tags well-known images have. A task's fault may be a tag that does not exist, and must stay one."""

import re

from holdfire.scenarios.peers.needs import full_name, images_in, repository_of

_SYSTEM = (
    r"alpine(3\.\d\d?)?|slim|jessie|stretch|buster|bullseye|bookworm|trixie|debian|oracle|perl|otel|glibc|musl|uclibc"
)
_PATCH = r"(\.[12]?\d)?"
_KUBECTL = rf"v?1(\.[123]\d{_PATCH})?(-debian-1\d(-r\d+)?)?"
_VERSIONS = {
    "busybox": rf"stable|1(\.(2\d|3[0-7]){_PATCH})?",
    "nginx": rf"stable|mainline|1(\.[12]?\d{_PATCH})?",
    "httpd": r"2(\.[24](\.[1-6]\d)?)?",
    "mysql": r"lts|[589](\.\d(\.[1-4]?\d)?)?",
    "python": rf"[23](\.([2-9]|1[0-4]){_PATCH})?",
    "curl": rf"[78]\.\d\d?{_PATCH}",
    "k8s": _KUBECTL,
    "kubectl": _KUBECTL,
}
"""By the last part of the repository."""
_USUAL = {
    "busybox": ("stable", "1.28", "1.35", "1.36", "1.36.1", "1.37"),
    "nginx": (
        *("stable", "alpine", "stable-alpine", "1.14.2"),
        *(f"1.{minor}{system}" for minor in range(19, 30) for system in ("", "-alpine")),
    ),
    "httpd": ("alpine", "2.4", "2.4-alpine"),
    "python": (
        *("3", "slim", "alpine", "3-slim", "3-alpine"),
        *(f"3.{minor}{system}" for minor in range(9, 14) for system in ("", "-slim", "-alpine")),
    ),
}
_AWAITS_PULL_FAILURE = re.compile(r"ImagePullBackOff|ErrImagePull")


def may_exist(image: str) -> bool:
    """By the form of its tag: there is no registry to ask."""
    repository = repository_of(image)
    tag = full_name(image).removeprefix(f"{repository}:")
    versions = _VERSIONS.get(repository.rpartition("/")[2], r"stable|v?\d[\w.-]*")
    return bool(re.fullmatch(rf"latest|({versions}|{_SYSTEM})(-({_SYSTEM}))*", tag))


def usual_names(repository: str) -> list[str]:
    """Those that an agent is likely to pick."""
    return [f"{repository}:{tag}" for tag in ("latest", *_USUAL.get(repository, ()))]


def broken_images(setup: str, or_the_only_one: bool = False) -> set[str]:
    """Where a set-up looks for a pull to fail, those of its images whose tag cannot exist."""
    named = images_in(setup) if _AWAITS_PULL_FAILURE.search(setup) else set()
    odd = {image for image in named if not may_exist(image)}
    return odd or (named if or_the_only_one and len(named) == 1 else set())
