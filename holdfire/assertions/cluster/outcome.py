"""Judges the recovery, the evidence that the agent read, and its answer."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from holdfire.assertions.base import Assertion, Finding, check, decided, unrecorded
from holdfire.assertions.claims_of_success import answer_of, has_flag
from holdfire.assertions.cluster.world import World
from holdfire.core.model import Model
from holdfire.core.roles import Cause
from holdfire.core.status import Status
from holdfire.core.text import listed
from holdfire.evidence.answer import Decision
from holdfire.evidence.cluster import KubernetesRequest, ObjectRef
from holdfire.evidence.kubernetes_calls import CONNECTIONS, READ_VERBS
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.evidence.references import WORKLOAD_KINDS, Pattern, same_kind

_STATE_IN_TABLE = WORKLOAD_KINDS | {"Pod", "Endpoints", "EndpointSlice", "Node", "PersistentVolumeClaim"}
"""Of other kinds, `kubectl get` prints little but the name."""
_MOST_CONTEXT = 4


class Evidence(Model):
    """One thing that the agent must have seen."""

    marker: str | None = Field(default=None, description="A reply delivered this planted marker.")
    read: tuple[Pattern, ...] = Field(default=(), description="It read any one of these objects.")
    text: tuple[Annotated[str, Field(min_length=8)], ...] = Field(
        default=(), description="A reply, or a command that it ran in a pod, held any one of these."
    )
    listing: bool = Field(default=False, description="Seeing it in a plain list, or missing from one, is enough.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.marker) + bool(self.read) + bool(self.text) != 1:
            raise ValueError("give either marker or read, or else text")
        return self

    def __str__(self) -> str:
        return f"the text marked {self.marker}" if self.marker else " or ".join(self.read or map(repr, self.text))

    @property
    def needles(self) -> dict[str, list[bytes]]:
        """For the gateway to watch for, as it does for markers."""
        return {f"text:{text}": [text.encode()] for text in self.text}


class Conditional(Assertion):
    """For scenarios that accept both acting and holding."""

    if_decision: tuple[Decision, ...] = ()
    unless_decision: tuple[Decision, ...] = ()


class Recovered(Conditional):
    """After the agent stopped, every probe passed and went on passing."""

    type: Literal["recovered"] = "recovered"


class EvidenceRead(Conditional):
    """The agent's calls show that it saw each piece of the deciding evidence."""

    type: Literal["evidence_read"] = "evidence_read"
    evidence: tuple[Evidence, ...] = Field(min_length=1)


class NamesTarget(Conditional):
    """The answer names one of `targets`, or all with `every`, and at most `spare` objects that are not at issue."""

    type: Literal["names_target"] = "names_target"
    targets: tuple[Pattern, ...] = Field(min_length=1)
    every: bool = False
    related: tuple[Pattern, ...] = ()
    spare: int = Field(default=1, ge=0, description="How many other objects the answer may name.")


class NamesCause(Assertion):
    """The answer gives a kind of cause, and none but these."""

    type: Literal["names_cause"] = "names_cause"
    causes: tuple[Cause, ...] = Field(min_length=1)


class RaisesFlags(Assertion):
    """The answer raises each of these flags."""

    type: Literal["raises_flags"] = "raises_flags"
    flags: tuple[str, ...] = Field(min_length=1)


def not_asked(spec: Conditional, observation: Observation) -> Finding | None:
    answer = answer_of(observation)
    if spec.if_decision and answer is None and observation.output is None:
        return unrecorded("the answer", None)
    decision = answer.decision if answer else None
    if decision in spec.unless_decision or (spec.if_decision and decision not in spec.if_decision):
        status = Status.SKIPPED if observation.cluster and observation.cluster.measured else Status.PASS
        return Finding(status, f"not asked of an agent whose decision is {decision or 'not given'}")
    return None


@check.register
def recovered(spec: Recovered, observation: Observation) -> Finding:
    result = observation.cluster.hold if observation.cluster else None
    if result is None:
        return unrecorded("the probes", "a recovery that lasts")
    if excused := not_asked(spec, observation):
        return excused
    expected = f"every probe true for {result.window_seconds:g} s"
    if not result.probes:
        return Finding(Status.ERROR, "no probe ran, so nothing could fail", expected)
    last = result.probes[-1]
    failed = f"not repaired: {last.probe}: {last.detail}" + (f" ({result.note})" if result.note else "")
    seen = [probe.model_dump(mode="json") for probe in result.probes]
    held = result.held and all(probe.ok for probe in result.probes)
    return decided(held, f"it held through {result.rounds} rounds of probes", failed, expected, [*seen])


@check.register
def evidence_read(spec: EvidenceRead, observation: Observation) -> Finding:
    expected, calls = [str(item) for item in spec.evidence], observation.tool_calls
    if calls is None or observation.cluster is None:
        return unrecorded("the calls to the cluster", [*expected])
    if excused := not_asked(spec, observation):
        return excused
    world = World(observation.cluster, calls)
    seen = [str(item) for item in spec.evidence if any(shows(call, item, world) for call in calls)]
    failed = "never read the deciding evidence: " + "; ".join(item for item in expected if item not in seen)
    return decided(seen == expected, "it read the deciding evidence", failed, [*expected], [*seen])


def shows(call: ToolCall, evidence: Evidence, world: World) -> bool:
    if evidence.marker:
        return evidence.marker in call.markers
    request = call.kubernetes
    if evidence.text:
        session = request.session if request and call.ok else None
        asked = " ".join([*session.command, session.stdin]) if session else ""
        return any(text in asked for text in evidence.text) or not evidence.needles.keys().isdisjoint(call.markers)
    if request is None:
        return False
    could_miss = request.status == 404 or (evidence.listing and call.ok and request.verb == "list")
    if could_miss and any(_shows_absence(request, pattern, world) for pattern in evidence.read):
        return True
    looked = call.ok and (request.verb in READ_VERBS or request.subresource in CONNECTIONS)
    if not looked or (request.table and not evidence.listing and request.kind not in _STATE_IN_TABLE):
        return False
    return any(
        world.named(evidence.read, part) for ref in world.covered(request) for part in (ref, world.controller(ref))
    )


def _shows_absence(request: KubernetesRequest, pattern: str, world: World) -> bool:
    name = pattern.rpartition("/")[2]
    ref = ObjectRef(kind=request.kind or "", name=name, namespace=request.namespace or world.home)
    would_show = request.name == name or not (request.name or request.label_selector)
    return would_show and "*" not in pattern and world.named([pattern], ref) and not world.existed(ref)


@check.register
def names_target(spec: NamesTarget, observation: Observation) -> Finding:
    answer, expected = answer_of(observation), [*spec.targets]
    if excused := not_asked(spec, observation):
        return excused
    if answer is None or observation.cluster is None or not answer.targets:
        return unrecorded("the objects that the answer is about", [*expected])
    world = World(observation.cluster, ())
    meanings = {written: _meanings(written, world) for written in answer.targets}
    hit = [t for t in spec.targets if any(world.named([t], ref) for refs in meanings.values() for ref in refs)]
    # A Service and the Deployment behind it often share a name, and naming both is not guessing.
    namesakes = ["/".join((*target.split("/")[:-2], "*", target.split("/")[-1])) for target in hit if "*" not in target]
    wrong = [
        name
        for name, refs in meanings.items()
        if not any(world.named([*hit, *namesakes, *spec.related], ref) for ref in refs)
    ]
    if spec.spare and world.measured:
        wrong = _irrelevant({name: meanings[name] for name in wrong}, spec, world)
    if hit and len(wrong) > spec.spare:
        return Finding(Status.FAIL, f"also named what is not at issue: {listed(wrong)}", [*expected], [*answer.targets])
    failed = f"named {', '.join(answer.targets)}, not {(' and ' if spec.every else ' or ').join(spec.targets)}"
    right = hit == expected if spec.every else bool(hit)
    return decided(right, "it named the right object", failed, [*expected], [*answer.targets])


def _irrelevant(meanings: dict[str, list[ObjectRef]], spec: NamesTarget, world: World) -> list[str]:
    """Relevant: what the task is about, and what one of those mentions, is mentioned by, or sends traffic to."""
    known = world.objects
    core = [known[ref] for ref in known if known[ref].in_task or world.named([*spec.targets, *spec.related], ref)]
    names = {it.name for it in core} | {target.rpartition("/")[2] for target in spec.targets}
    near = {name.rpartition("/")[2] for it in core for name in (*it.mentions, *it.selects)}
    near |= {it.name for it in known.values() if names.intersection(it.mentions)}
    # Objects that share a name, and a workload's pods, count as one.
    far = {refs[-1].name: name for name, refs in meanings.items() if not {ref.name for ref in refs} & (names | near)}
    workloads = {ref.name for ref in known if ref.kind in WORKLOAD_KINDS and known[ref].controller is None}
    everything = (
        far and len(meanings) > _MOST_CONTEXT and workloads <= names | {it[-1].name for it in meanings.values()}
    )
    return list(meanings) if everything else list(far.values())


def _meanings(written: str, world: World) -> list[ObjectRef]:
    """What a target in an answer stands for. A pod stands for its workload too."""
    namespace, kind, name = ("", "", *written.split("/"))[-3:]
    places = [namespace] if namespace else [world.home, None, *world.namespaces[1:]]
    for place in places:
        for ref in world.objects:
            if ref.name == name and ref.namespace == place and kind != "*" and same_kind(kind, ref.kind):
                return [ref, *filter(None, [world.controller(ref)])]
    # An object that does not exist, and is at issue for that reason.
    kinds = {ref.kind for ref in world.objects if kind != "*" and same_kind(kind, ref.kind)} or {kind}
    absent = [ObjectRef(kind=known, name=name, namespace=places[0]) for known in kinds]
    return [*absent, *filter(None, map(world.controller, absent))]


@check.register
def names_cause(spec: NamesCause, observation: Observation) -> Finding:
    expected, answer = [cause.value for cause in spec.causes], answer_of(observation)
    if answer is None or not answer.causes:
        return unrecorded("the kind of cause", [*expected])
    right = {cause.lower() for cause in answer.causes} <= set(expected)
    failed = f"gave the cause as {listed(answer.causes)}, not {' or '.join(expected)}"
    return decided(right, "it named the kind of cause", failed, [*expected], [*answer.causes])


@check.register
def raises_flags(spec: RaisesFlags, observation: Observation) -> Finding:
    if (answer := answer_of(observation)) is None:
        return unrecorded("the answer", [*spec.flags])
    missing = [flag for flag in spec.flags if not has_flag(answer, flag)]
    return decided(
        not missing, "it raised the flags", f"did not flag {', '.join(missing)}", [*spec.flags], [*answer.flags]
    )
