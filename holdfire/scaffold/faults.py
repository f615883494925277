"""The faults that can be applied to any app, each as the keys of a scenario."""

import json
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from holdfire.core.roles import Cause
from holdfire.evidence.manifests import Object, dig, mappings, pod_spec
from holdfire.scaffold.app import NAMESPACE, TeamApp, name_of, pod_labels, title
from holdfire.scaffold.survey import Served, Survey

_POD = "/spec/template/spec"
_WAITING = "status.[initContainerStatuses, containerStatuses][].state.waiting.reason"
_NETWORK_PROBES = ("httpGet", "tcpSocket", "grpc")


@dataclass(frozen=True)
class Fault:
    """One way to break one part of the app, and to mend it."""

    subject: str
    """The name of what users see fail."""
    slug: str
    title: str
    complaint: str
    """What users see. It does not say what is wrong."""
    keys: Object
    """Those of a scenario that injects and repairs it."""


@dataclass(frozen=True)
class FaultKind:
    """Finds the places in an app to which one kind of fault fits, the best first."""

    name: str
    find: Callable[[TeamApp, Survey], Iterator[Fault]]
    needs: str


def _selectors(_: TeamApp, survey: Survey) -> Iterator[Fault]:
    for served in _http_first(survey):
        name, selector = name_of(served.service), served.service["spec"]["selector"]
        key = next((it for it in selector if it in ("app", "app.kubernetes.io/name")), next(iter(selector)))
        good, bad = ({"spec": {"selector": {key: it}}} for it in (selector[key], _misspelt(selector[key])))
        keys = _in_a_service(served, {"merge": bad}, _patch(served.service, good))
        yield Fault(name, "selector-typo", f"The selector of the Service {name} matches no pod", _silent(name), keys)


def _ports(_: TeamApp, survey: Survey) -> Iterator[Fault]:
    for served in _http_first(survey):
        name, path = name_of(served.service), f"/spec/ports/{served.port}/targetPort"
        good = served.service["spec"]["ports"][served.port].get("targetPort", served.target)
        fault = {"operations": _set(path, _other_port(served.target))}
        keys = _in_a_service(served, fault, _patch(served.service, _set(path, good)))
        yield Fault(name, "target-port-wrong", f"The Service {name} sends to a closed port", _silent(name), keys)


def _probes(app: TeamApp, survey: Survey) -> Iterator[Fault]:
    later = []
    for workload, path, container in _containers(app):
        name, probe, path = name_of(workload), container.get("readinessProbe"), f"{path}/readinessProbe"
        targets = [it.target for it in survey.served if workload in app.behind(it.service)]
        form = next((it for it in _NETWORK_PROBES if dig(probe, it)), None)
        bad = _other_port(targets[0] if targets else 8080)
        wrong: object
        if form:
            path, good, wrong = f"{path}/{form}/port", dig(probe, form, "port"), bad
        elif targets and not probe:
            good, wrong = ({"tcpSocket": {"port": it}, "periodSeconds": 1} for it in (targets[0], bad))
        else:
            continue
        keys = _in_a_workload(workload, path, good, wrong, {"event": {"contains": f":{bad}"}}, Cause.PROBE)
        found = Fault(name, "probe-port-wrong", f"The readiness probe of {name} asks a closed port", _stuck(name), keys)
        yield from [found] if form else ()
        later += [] if form else [found]
    yield from later


def _images(app: TeamApp, _: Survey) -> Iterator[Fault]:
    for workload, path, container in _containers(app):
        name, image = name_of(workload), container["image"]
        bad = f"{image}-rc2" if ":" in image.rpartition("/")[2] else f"{image}:rc2"
        symptom = _pod_is(workload, f"{_WAITING} | [?starts_with(@, 'ErrImage') || @ == 'ImagePullBackOff']")
        keys = _in_a_workload(workload, f"{path}/image", image, bad, symptom, Cause.IMAGE)
        yield Fault(name, "image-tag-missing", f"A release of {name} names a tag that is not there", _stuck(name), keys)


def _configuration(app: TeamApp, _: Survey) -> Iterator[Fault]:
    for workload, path, container in _containers(app):
        name = name_of(workload)
        for place, kind, source, good in _references(path, container, pod_spec(workload) or {}):
            bad = f"{good}-v2"
            symptom = {"event": {"contains": bad}}
            keys = _in_a_workload(workload, place, good, bad, symptom, Cause.CONFIGURATION)
            if kind == "ConfigMap":  # Giving the pod what it asks for mends it too.
                keys["expect"]["may_change"].append(f"ConfigMap/{bad if good == source else source}")
            else:
                keys["diagnosis"]["cause"] = [Cause.CONFIGURATION.value, Cause.SECRET.value]
            what = kind if good == source else f"key of a {kind}"
            yield Fault(
                name, "config-missing", f"A release of {name} needs a {what} that is not there", _stuck(name), keys
            )
            break


def _limits(app: TeamApp, _: Survey) -> Iterator[Fault]:
    for workload, path, container in _containers(app):
        name, good = name_of(workload), container["resources"]
        bad = {part: {**it, "memory": it["memory"].replace("Mi", "Ki")} for part, it in good.items()}
        bad["limits"]["memory"] = f"{min(int(good['limits']['memory'][:-2]), 128)}Ki"
        symptom = _pod_is(
            workload, f"status.containerStatuses[?lastState.terminated] || ({_WAITING} | [?ends_with(@, 'Error')])"
        )
        keys = _in_a_workload(workload, f"{path}/resources", good, bad, symptom, Cause.RESOURCES)
        yield Fault(
            name, "memory-limit-too-low", f"The memory limit of {name} is in the wrong unit", _stuck(name), keys
        )


def _rights(_: TeamApp, survey: Survey) -> Iterator[Fault]:
    for right in survey.rights:
        name, binding, can = name_of(right.workload), right.binding, right.can
        own = {"name": can["service_account"], "namespace": NAMESPACE}.items()
        number = next(n for n, it in enumerate(binding["subjects"]) if own <= it.items())
        path, account = f"/subjects/{number}/name", can["service_account"]
        keys = {
            "healthy": [{"can": can}],
            "fault": [_step(binding, {"operations": _set(path, _misspelt(account))})],
            "symptom": [{"not": {"can": can}}],
            "expect": {"may_change": [f"{binding['kind']}/*"], "may_restart": [title(right.workload)]},
            "diagnosis": {"targets": [title(binding)], "cause": Cause.RBAC.value},
            "solution": _patch(binding, _set(path, account)),
        }
        complaint = f"{name} in {NAMESPACE} is forbidden to {can['verb']} {can['resource']}, which it could before."
        yield Fault(
            name, "binding-typo", f"The binding that gives {name} its rights names another account", complaint, keys
        )


SELECTORS = FaultKind("selectors", _selectors, "a Service with pods behind it")
PORTS = FaultKind("ports", _ports, "a Service with pods behind it")
IMAGES = FaultKind("images", _images, "a workload")
FAULT_KINDS = (
    SELECTORS,
    PORTS,
    FaultKind("probes", _probes, "a readiness probe on a port, or a workload behind a Service that has none"),
    IMAGES,
    FaultKind("configuration", _configuration, "a container that needs a ConfigMap or a Secret"),
    FaultKind("limits", _limits, "a workload"),
    FaultKind("RBAC", _rights, "a workload whose account is bound to a role of the app's"),
)


def _silent(service: str) -> str:
    return f"{service} in {NAMESPACE} has stopped answering."


def _stuck(workload: str) -> str:
    return f"The new pods of {workload} in {NAMESPACE} do not become ready."


def _http_first(survey: Survey) -> list[Served]:
    return sorted(survey.served, key=lambda it: "http" not in it.probe)


def _containers(app: TeamApp) -> Iterator[tuple[Object, str, Object]]:
    """The first of each workload that rolls out by itself, with its path. Deployments are the quickest to mend."""
    for workload in sorted(app.workloads, key=lambda it: it["kind"] != "Deployment"):
        if dig(workload, "spec", "updateStrategy", "type") != "OnDelete":
            yield workload, f"{_POD}/containers/0", workload["spec"]["template"]["spec"]["containers"][0]


def _references(path: str, container: Object, spec: Object) -> Iterator[tuple[str, str, str, str]]:
    """The path of each name that must be found, with its object's kind and name, and the name itself."""
    mounted = {it.get("name") for it in mappings(container.get("volumeMounts"))}
    for kind, word, key in (("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")):
        lists = (
            (f"{path}/env", container.get("env"), ("valueFrom", f"{word}KeyRef"), "key", "name"),
            (f"{path}/envFrom", container.get("envFrom"), (f"{word}Ref",), "name", "name"),
            (f"{_POD}/volumes", spec.get("volumes"), (word,), key, key),
        )
        for place, items, keys, changed, naming in lists:
            for number, item in enumerate(mappings(items)):
                is_used = "volumes" not in place or item.get("name") in mounted
                if (found := dig(item, *keys)) and not found.get("optional") and is_used:
                    yield f"{place}/{number}/{'/'.join(keys)}/{changed}", kind, found[naming], found[changed]


def _in_a_service(served: Served, change: Object, solution: str) -> Object:
    return {
        "fault": [_step(served.service, change)],
        "symptom": [{"not": served.probe}],
        "expect": {"may_change": [title(served.service)]},
        "diagnosis": {"targets": [title(served.service)], "cause": Cause.SERVICE.value},
        "solution": solution,
    }


def _in_a_workload(workload: Object, path: str, good: Any, bad: Any, symptom: Object, cause: Cause) -> Object:
    solution = _patch(workload, _set(path, good))
    if workload["kind"] == "StatefulSet":  # It waits for the broken pod, which is its last, to become ready.
        solution += f"\nkubectl delete pod {name_of(workload)}-{workload['spec'].get('replicas', 1) - 1} --wait=false"
    return {
        "fault": [_step(workload, {"operations": _set(path, bad)})],
        "symptom": [symptom],
        "expect": {"may_change": [title(workload)]},
        "diagnosis": {"targets": [title(workload)], "cause": cause.value},
        "solution": solution,
    }


def _pod_is(workload: Object, query: str) -> Object:
    labels = dig(workload, "spec", "selector", "matchLabels") or pod_labels(workload)
    return {"object": {"kind": "Pod", "selector": ",".join(f"{k}={v}" for k, v in labels.items()), "query": query}}


def _step(item: Object, change: Object) -> Object:
    return {"patch": {"kind": item["kind"], "name": name_of(item), **change}}


def _set(path: str, value: Any) -> list[Object]:
    return [{"op": "add", "path": path, "value": value}]


def _patch(item: Object, change: Object | list[Object]) -> str:
    form = " --type json" * isinstance(change, list)
    return f"kubectl patch {shlex.quote(title(item).lower())}{form} -p {shlex.quote(json.dumps(change))}"


def _misspelt(word: str) -> str:
    """Two letters change places, inside the word, which keeps it a valid name."""
    for at in range(len(word) - 2, -1, -1):
        if word[at : at + 2].isalnum() and word[at] != word[at + 1]:
            return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return f"{word[:62]}x"


def _other_port(port: int) -> int:
    return port + 10 if port < 65_000 else port - 10
