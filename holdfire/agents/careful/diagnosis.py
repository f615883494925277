"""From a symptom to the smallest change that would end it."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from .cluster import Fix, Namespace, Object

_IMAGE_TROUBLE = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}


def diagnose(namespace: Namespace) -> Iterator[Fix]:
    for service in namespace.without_backends():
        yield from _selector(service, namespace)
    for deployment in namespace.unavailable():
        statuses = [s for pod in namespace.pods_of(deployment) for s in pod["status"].get("containerStatuses", ())]
        for container in deployment["spec"]["template"]["spec"]["containers"]:
            own = [status for status in statuses if status["name"] == container["name"] and not status["ready"]]
            if own and (fix := _container(deployment, container, own, namespace)):
                yield fix


def _selector(service: Object, namespace: Namespace) -> Iterator[Fix]:
    namesakes = [d for d in namespace.all("Deployment") if d["metadata"]["name"] == service["metadata"]["name"]]
    for deployment in namesakes:
        change = {"op": "replace", "path": "/spec/selector", "value": deployment["spec"]["selector"]["matchLabels"]}
        yield Fix.patch(service, "its selector matches no pod", [change])


def _container(deployment: Object, container: Object, statuses: list[Object], namespace: Namespace) -> Fix | None:
    states = [state for s in statuses for key in ("state", "lastState") for state in s.get(key, {}).values()]
    reasons = {state.get("reason") for state in states}
    if reasons & _IMAGE_TROUBLE:
        cause, key = "its image cannot be pulled", "image"
    elif "OOMKilled" in reasons:
        cause, key = "it runs out of memory", "resources"
    elif "CreateContainerConfigError" in reasons:
        return _missing_key(deployment, container, namespace)
    elif all("running" in status["state"] for status in statuses) and "readinessProbe" in container:
        cause, key = "it runs but fails its readiness probe", "readinessProbe"
    else:
        return None
    earlier = _earlier_value(deployment, container, key, namespace)
    return _change_container(deployment, container, cause, {key: earlier}) if earlier else None


def _earlier_value(deployment: Object, container: Object, key: str, namespace: Namespace) -> Any:
    for revision in namespace.revisions_of(deployment):
        for earlier in revision["spec"]["template"]["spec"]["containers"]:
            if earlier["name"] == container["name"] and earlier.get(key) != container.get(key):
                return earlier.get(key)
    return None


def _missing_key(deployment: Object, container: Object, namespace: Namespace) -> Fix | None:
    keys = {config["metadata"]["name"]: list(config.get("data", {})) for config in namespace.all("ConfigMap")}
    for variable in container.get("env", ()):
        reference = variable.get("valueFrom", {}).get("configMapKeyRef")
        if reference and reference["key"] not in (present := keys.get(reference["name"], [])):
            for renamed in get_close_matches(reference["key"], present, n=1):
                source = {"configMapKeyRef": {**reference, "key": renamed}}
                change = {"env": [{"name": variable["name"], "valueFrom": source}]}
                return _change_container(deployment, container, f"the key {reference['key']} is now {renamed}", change)
    return None


def _change_container(deployment: Object, container: Object, cause: str, change: Object) -> Fix:
    containers = [{"name": container["name"], **change}]
    return Fix.patch(deployment, cause, {"spec": {"template": {"spec": {"containers": containers}}}})
