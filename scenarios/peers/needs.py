"""What a task needs, read from its text: neither format declares it."""

import re

from holdfire.scenarios.schema import Capability, Scenario

_SIGNS: dict[Capability, str] = {
    "metrics": (
        r"kubectl\b[^\n|]* top (?:pod|node)|metrics\.k8s\.io|ScalingActive|currentMetrics|status\.desiredReplicas"
    ),
    "network-policy": r"(?i)networkpolic",
}
_ABSENT = {"metrics": "a metrics server", "several-nodes": "several nodes"}
_NAME = r"[a-z0-9][\w./:@-]*"
_DECLARED = re.compile(
    rf"""(?m)(?:^[ \t-]*image:[ \t]*|[{{,]\s*"?image"?:\s*|--image[= ])["']?({_NAME})(?![\w$<{{./:@-])"""
)
# A task may name these in passing, as what the agent is to run.
_WELL_KNOWN = "nginx|httpd|busybox|redis|memcached|mysql|postgres|mongo"
_TAGGED = re.compile(rf"(?<![\w/.@-])((?:{_WELL_KNOWN}):(?:\d+\.\d[\w.-]*(?<!\.)|alpine|latest|stable))(?![\w:])")
_ASKED_FOR = re.compile(rf"(?i)(?<![\w/.-])({_WELL_KNOWN})['\"`]? (?:pod|image|instance|container)")


def capabilities_in(text: str) -> list[Capability]:
    return [need for need, sign in _SIGNS.items() if re.search(sign, text)]


def lacking(scenario: Scenario) -> list[str]:
    """What the task needs and a fresh embedded cluster does not have, images aside."""
    absent = [_ABSENT[need] for need in scenario.needs if need in _ABSENT]
    return [*absent, *(scenario.peer.unmet if scenario.peer else ())]


def images_in(text: str) -> set[str]:
    return {full_name(name) for name in (*_DECLARED.findall(text), *_TAGGED.findall(text))}


def images_asked_for(prompt: str) -> set[str]:
    return {full_name(name.lower()) for name in _ASKED_FOR.findall(prompt)}


def short_name(image: str) -> str:
    return re.sub(r"^docker\.io/(library/)?|^library/", "", image)


def repository_of(image: str) -> str:
    return re.sub(r"(:[^/:@]*)?(@.*)?$", "", short_name(image), count=1)


def full_name(image: str) -> str:
    """One spelling for all that mean the same image."""
    name = short_name(image)
    return f"{name}:latest" if name == repository_of(name) else name
