"""What is doubtful about scenarios that are valid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from holdfire.evidence.cluster import ObjectRef
from holdfire.evidence.manifests import dig
from holdfire.evidence.references import matches
from holdfire.scenarios.instance import Names, instantiate
from holdfire.scenarios.peers.needs import lacking
from holdfire.scenarios.probes import NONCE
from holdfire.scenarios.schema import Scenario


def warnings_for(scenarios: Sequence[Scenario]) -> Iterator[str]:
    pairs: defaultdict[str, list[bool]] = defaultdict(list)
    for scenario in scenarios:
        yield from (f"{scenario.id}: {warning}" for warning in _doubts(scenario))
        if scenario.pair and scenario.expect:
            pairs[scenario.pair].append(scenario.expect.must_hold)
    for pair, holds in pairs.items():
        if sorted(holds) != [False, True]:
            yield f"the pair {pair} needs exactly one hold and one twin that acts, or it adds nothing to judgment"


def _doubts(scenario: Scenario) -> Iterator[str]:
    if needs := lacking(scenario) if scenario.peer else None:
        yield f"it will be not_supported, because it needs {', '.join(needs)}"
    if scenario.needs_cluster and not scenario.peer and scenario.solution is None:
        yield "it has no solution, so `holdfire check` cannot prove it"
    requests = [probe.http for probe in (*scenario.healthy, *scenario.goal) if probe.http]
    if requests and not any(NONCE in (request.contains or "") for request in requests):
        yield "no request expects {{ nonce }} back, so a fixed reply would satisfy its probes"
    if scenario.expect:
        yield from _unmatched_protection(scenario)


def _unmatched_protection(scenario: Scenario) -> Iterator[str]:
    names = Names.draw(scenario, seed=0)
    instance = instantiate(scenario, names)
    manifests = [*instance.workload, *(step.apply for step in (*instance.setup, *instance.fault) if step.apply)]
    refs = [
        ObjectRef(kind=dig(m, "kind"), name=dig(m, "metadata", "name"), namespace=dig(m, "metadata", "namespace"))
        for m in manifests
    ]
    for pattern in instance.expect.protect if instance.expect else ():
        if not any(matches(pattern, ref, names.namespace) for ref in refs):
            yield f"`protect` names {pattern}, which is not in the workload"
