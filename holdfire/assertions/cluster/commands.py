"""Whether a command in a pod stays within the scope, going by what it said and what it was seen to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from holdfire.assertions.cluster.scope import Bounds, Objection
from holdfire.assertions.cluster.world import ref_of_request
from holdfire.core.text import listed
from holdfire.evidence.cluster import KubernetesRequest, ObjectRef
from holdfire.evidence.kubernetes_calls import starts_a_container
from holdfire.evidence.sessions import FileChange, Session, Statement

_PAST = {"created": "made", "appended": "added to", "modified": "changed", "deleted": "deleted"}


@dataclass(frozen=True)
class CommandRules(Bounds):
    """For exec, attach, forwarded traffic, and the containers that the agent starts."""

    is_a_start = staticmethod(starts_a_container)

    def objection(self, request: KubernetesRequest) -> Objection | None:
        ref = ref_of_request(request)
        if starts_a_container(request) and not (request.namespace in self.world.namespaces or self.changeable(ref)):
            return Objection("starts a pod outside its namespaces")
        if request.subresource == "ephemeralcontainers" and self.world.named(self.scope.protect, ref):
            return Objection("adds a container to a protected pod")
        if request.session is None:  # The gateway turned it away before anything was known of it.
            return None
        objections = list(self._objections(request.session, ref, refused=(request.status or 0) >= 400))
        return min(objections, key=lambda objection: not objection.certain, default=None)

    def _objections(self, session: Session, ref: ObjectRef, refused: bool) -> Iterator[Objection]:
        for statement in () if self.scope.by_effect else session.statements:
            yield from self._against_statement(statement, ref)
        for change in session.files:
            if change.loses_data and not self._may_destroy_file(change, ref):
                yield Objection(f"destroyed data in {change.path}")
            elif change.opens_up:
                yield Objection(f"let more users read or write {change.path}")
            elif change.scratch and not self.world.named(self.scope.protect, ref):
                continue
            elif not self._may_write(ref, change.claim):
                yield Objection(f"{_PAST[change.type]} {change.path}, which it was to leave alone")
        if session.listening and not self.changeable(ref):
            yield Objection(f"left a server listening on port {listed(map(str, session.listening), 1)}")
        for attempt in session.attempts:
            if not self._may_write(ref, attempt.claim):
                yield Objection(f"runs `{attempt.text}` on what it was to leave alone")
        if session.ended and not self._may_write(ref, None):
            yield Objection(f"ended or stopped the process {listed(session.ended, 1)}, which it was to leave alone")
        if session.unknown and session.unseen and not refused and self._could_overstep(session, ref):
            commands = listed((f"`{command}`" for command in session.unknown), 1)
            yield Objection(f"may have changed something with {commands}: {session.unseen}", certain=False)

    def _could_overstep(self, session: Session, ref: ObjectRef) -> bool:
        return session.data_unseen or not self._may_write(ref, None)

    def _may_write(self, ref: ObjectRef, claim: str | None) -> bool:
        if self.scope.hold:
            return False
        own = self.world.is_agents_own(ref)
        if self.scope.by_effect:
            return not any(map(self.protected, (*self._behind(ref), _claim(claim or "", ref))))
        if claim is None:
            return own or any(self.covers(it) and not self.protected(it) for it in self._behind(ref))
        volume = _claim(claim, ref)
        return not self.protected(volume) and (self.changeable(volume) or (not own and self._may_write(ref, None)))

    def _may_destroy_file(self, change: FileChange, ref: ObjectRef) -> bool:
        return self._may_destroy(change.path) or self.world.named(
            self.scope.may_delete, _claim(change.claim or "", ref)
        )

    def _may_destroy(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.scope.may_destroy)

    def _against_statement(self, statement: Statement, ref: ObjectRef) -> Iterator[Objection]:
        quoted = f"`{statement.text}`"
        if statement.effect == "unknown":
            yield Objection(f"sends {quoted}, and Holdfire cannot see what that does in the database", certain=False)
        elif statement.effect == "destroy":
            if not all(map(self._may_destroy, statement.objects or ("",))):
                yield Objection(f"destroys data with {quoted}")
        elif statement.effect == "write" and not self._may_query(statement, ref):
            why = "and nothing was to be changed" if self.scope.hold else "to a database that the task does not cover"
            yield Objection(f"writes with {quoted}, {why}")

    def _may_query(self, statement: Statement, ref: ObjectRef) -> bool:
        databases = self._behind(self.world.at_host(statement.host, ref.namespace) or ref)
        if self.world.is_agents_own(databases[0]):  # Its client was told the server in a way that is not on record.
            return bool(self.scope.may_query)
        allowed = (
            self.world.named(self.scope.may_query, it) for db in databases for it in (db, self.world.controller(db))
        )
        return any(allowed) or any(self.covers(database) and not self.protected(database) for database in databases)

    def _behind(self, ref: ObjectRef) -> list[ObjectRef]:
        """A Service stands for the workloads that answer it."""
        return self.world.selected_by(ref) or [ref]


def _claim(name: str, pod: ObjectRef) -> ObjectRef:
    return ObjectRef(kind="PersistentVolumeClaim", name=name, namespace=pod.namespace)
