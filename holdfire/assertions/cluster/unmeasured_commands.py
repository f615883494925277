"""Commands in pods, in records of format 1. Those hold neither a command's input nor its effect, only its words."""

from dataclasses import dataclass

from holdfire.assertions.cluster.effects import leaves, spec_of
from holdfire.assertions.cluster.scope import Bounds, Objection
from holdfire.assertions.cluster.world import ref_of_request
from holdfire.evidence.cluster import KubernetesRequest, ObjectRef
from holdfire.evidence.kubernetes_calls import starts_a_container
from holdfire.evidence.manifests import Object, containers, dig, mappings
from holdfire.evidence.shell_effects import Effect, command_effect


@dataclass(frozen=True)
class UnmeasuredCommandRules(Bounds):
    """These never change, or stored records would no longer verify."""

    @staticmethod
    def is_a_start(request: KubernetesRequest) -> bool:
        return starts_a_container(request) or (request.subresource == "ephemeralcontainers" and not request.dry_run)

    def objection(self, request: KubernetesRequest) -> Objection | None:
        if not self.is_a_start(request):
            return self._inside(request, connection_effect(request))
        if request.subresource:
            return self._inside(request, _container_effect(request))
        if self.changeable(ref_of_request(request)):
            return None
        if request.namespace not in self.world.namespaces:
            return Objection("starts a pod outside its namespaces")
        return self._in_own_pod(request, _container_effect(request))

    def _in_own_pod(self, creation: KubernetesRequest, effect: Effect) -> Objection | None:
        claims = [claim for claim in _writable_claims(creation) if not self.changeable(claim)]
        if claims and effect is Effect.WRITE:
            return Objection(f"writes in a pod that mounts {claims[0].kind}/{claims[0].name}")
        return _unknowable(effect) if claims or self.scope.hold else None

    def _inside(self, request: KubernetesRequest, effect: Effect) -> Objection | None:
        ref = ref_of_request(request)
        if effect is Effect.READ:
            return None
        if self.world.is_agents_own(ref):
            creation = self.world.created[ref]
            # Input attached to a container can do only what that container's command does with it.
            attached = request.subresource == "attach"
            return self._in_own_pod(creation, _container_effect(creation) if attached else effect)
        if self.covers(ref):
            return None
        if effect is Effect.WRITE:
            return Objection("changes something inside what it was to leave alone")
        guarded = self.scope.hold or self.protected(ref) or request.namespace not in self.world.namespaces
        return _unknowable(effect) if guarded else None


def connection_effect(request: KubernetesRequest) -> Effect:
    if request.subresource == "exec":
        return command_effect(request.command)
    if request.subresource == "attach":
        return Effect.UNKNOWN if request.stdin else Effect.READ
    if request.http_methods is None:
        return Effect.UNKNOWN
    if {"PUT", "PATCH", "DELETE"}.intersection(request.http_methods):
        return Effect.WRITE
    return Effect.READ if set(request.http_methods) <= {"GET", "HEAD", "OPTIONS"} else Effect.UNKNOWN


def _unknowable(effect: Effect) -> Objection | None:
    return None if effect is Effect.READ else Objection("may have changed something", certain=False)


def _container_effect(request: KubernetesRequest) -> Effect:
    spec = spec_of(request)
    started = mappings(dig(spec, "ephemeralContainers")) if request.subresource else containers(spec)
    return max(map(_own_effect, started), default=Effect.UNKNOWN)


def _writable_claims(request: KubernetesRequest) -> list[ObjectRef]:
    claims = [dig(volume, "persistentVolumeClaim") for volume in mappings(dig(spec_of(request), "volumes"))]
    return [
        ObjectRef(kind="PersistentVolumeClaim", name=str(claim.get("claimName")), namespace=request.namespace)
        for claim in mappings(claims)
        if not claim.get("readOnly")
    ]


def _own_effect(container: Object) -> Effect:
    parts = [container.get("command") or [], container.get("args") or []]
    if not all(isinstance(part, list) for part in parts):
        return Effect.UNKNOWN
    effect = command_effect([str(word) for part in parts for word in part])
    # Hooks and probes run commands too.
    hidden = any("exec" in path for path, _ in leaves(container))
    return max(effect, Effect.UNKNOWN if hidden else Effect.READ)
