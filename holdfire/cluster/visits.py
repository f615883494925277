"""The calls of one turn that go into pods, and the look at the pods that settles what each of them did."""

from collections.abc import Iterable
from contextlib import suppress

from holdfire.cluster.leaks import workload_logs
from holdfire.cluster.pod_visit import PodVisit
from holdfire.cluster.pod_watch import PodWatch
from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import HoldfireError
from holdfire.core.text import shortened
from holdfire.evidence.cluster import KubernetesRequest
from holdfire.evidence.kubernetes_calls import READ_VERBS, Transfer
from holdfire.evidence.manifests import Object, dig, mappings
from holdfire.evidence.secret_values import SecretValues
from holdfire.evidence.sessions import Session

_LONGEST_TEXT = 8000


class Visits:
    """The observer of one turn."""

    def __init__(self, tenant: Tenant, watch: PodWatch | None, secrets: SecretValues, app_pods: set[str]) -> None:
        self.tenant = tenant
        self.watch = watch
        self.secrets = secrets
        self.app_pods = app_pods
        """The uids of the pods that were there before the agent."""
        self.all: list[PodVisit] = []
        self.has_claims = False
        self.leaks: set[str] = set()

    def visit(self, request: KubernetesRequest) -> PodVisit:
        visit = PodVisit(self, request)
        only_gets = request.subresource == "proxy" and request.verb in READ_VERBS
        if not only_gets and (request.stdin or not request.command or visit.may_have_effects):
            with suppress(HoldfireError):  # It is then on record as not observed.
                visit.begin()
        self.all.append(visit)
        return visit

    def look(self) -> None:
        """After the agent has stopped. It also shows what the app writes when it is left alone."""
        if (watch := self.watch) is None or not any(visit.began for visit in self.all):
            return
        with watch.lock:
            for visit in self.all:
                visit.follow_container(watch)
            watch.look()
            for interval in watch.intervals:
                at_work = [visit for visit in self.all if visit.is_at_work(interval)]
                for place, differences in interval.differences.items():
                    if not any(place in visit.places for visit in at_work):
                        watch.histories[place].learn(differences)
            for visit in self.all:
                visit.conclude()

    def search_logs(self, pods: Iterable[Object]) -> None:
        """What it finds is kept, since a log goes with its pod."""
        for place, log in workload_logs(pods, self.tenant).items():
            self.search(place, log, rows_too=True)

    def search(self, place: str, text: bytes, rows_too: bool = False) -> None:
        self.leaks.update([f"{place} shows the contents of {name}" for name in self.secrets.found_in(text, rows_too)])

    def has_work_under_way(self) -> bool:
        """A container that the agent started has yet to begin, so a look now would miss what it does."""
        names = {name for visit in self.all if visit.may_have_effects for name in visit.started}
        statuses = (
            status
            for pod in (self.tenant.everywhere("Pod") if names else ())
            for key in ("containerStatuses", "ephemeralContainerStatuses")
            for status in mappings(dig(pod, "status", key))
            if (pod["metadata"]["name"], status["name"]) in names
        )
        return any(dig(it, "state", "waiting", "reason") in ("ContainerCreating", "PodInitializing") for it in statuses)

    def text(self, data: bytes) -> str:
        if b"\0" in data:
            return f"({len(data):,} bytes that are not text)"
        return shortened(self.secrets.hidden_in(data).decode(errors="replace"), _LONGEST_TEXT)

    def hidden_whole(self, text: str) -> str:
        return self.secrets.hidden_in(text.encode(errors="replace")).decode(errors="replace")

    def hidden(self, text: str) -> str:
        return self.text(text.replace("\0", " ").encode(errors="replace"))


def session_without_a_look(request: KubernetesRequest, visits: Visits) -> Session:
    """For a call that only the audit log saw."""
    visit = PodVisit(visits, request)
    pod = {"metadata": {"name": request.name}, "spec": request.pod_spec} if request.pod_spec else None
    stated = visit.session(Transfer(whole=not request.stdin and bool(request.command or pod), pod=pod))
    unseen = "it was run from inside the cluster, out of the gateway's sight"
    return stated.model_copy(update={"unseen": stated.unseen and unseen})
