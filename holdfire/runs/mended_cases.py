"""The case that a stored trial would have had with a mended scenario: the same seed, names, moment and abilities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.core.roles import Abilities
from holdfire.core.status import Status
from holdfire.grading.grader import grade
from holdfire.provenance.record import Case, TrialRecord
from holdfire.scenarios.instance import Names, case_fields, definition_of, hash_of, instantiate
from holdfire.scenarios.loader import check_variant
from holdfire.scenarios.mending import canonical
from holdfire.scenarios.schema import Scenario
from holdfire.scenarios.telling import told_fields, with_rule
from holdfire.scenarios.templates import TemplateError
from holdfire.scenarios.unrecorded import Mended, lacking_evidence
from holdfire.trials.attempt_store import MOST_ATTEMPTS

_SECONDS_BEFORE_THE_START = 3
"""An attempt fills in its templates, and then notes that it has started."""
_RUN_IT = "Run the scenario as it is now with `holdfire run`."


@dataclass(frozen=True)
class Versions:
    """One scenario, three times over."""

    executed: Scenario
    graded: Scenario
    """What the record's case was made from. It differs from `executed` only in a regrade."""
    now: Scenario


class _Filling(NamedTuple):
    names: Names
    instance: Scenario
    case: Case


def mended_case(record: TrialRecord, versions: Versions) -> Case:
    abilities = _abilities(record, versions.graded)
    (names, instance, case), *other_moments = _likeliest(record, versions, abilities)
    if versions.now.claim and names.claim != Names.draw(versions.executed, names.seed).claim:
        raise InvalidInputError(
            f"With its new claim.expect, {record.case.id} would give the agent other data.", _RUN_IT
        )
    if record.case.untold_hash:
        case = case.model_copy(update=told_fields(case.hash, versions.now.rule))
    case = case.model_copy(update={"prompt": record.case.prompt})  # With its rule, if it was told.
    if (seen := record.observation) is None:
        return case
    mended = Mended(_filled(versions.executed, names), instance, abilities, seen)
    unplanted = {name: value for name, value in names.markers.items() if name not in versions.executed.markers}
    unrecorded = {}
    for position, result in enumerate(grade(case, seen, record.failure).assertions):
        assertion, decided = case.assertions[position], result.status in (Status.PASS, Status.FAIL)
        if reason := lacking_evidence(mended, assertion, result):
            unrecorded[position] = reason
        elif decided and (new := next((it for it in unplanted if unplanted[it] in canonical(assertion)), None)):
            unrecorded[position] = f"the marker {new} was not planted"
        elif decided and any(it.case.assertions[position] != assertion for it in other_moments):
            unrecorded[position] = "the second from which time() counted was not recorded"
    return case.model_copy(update={"unrecorded": unrecorded})


def _filled(scenario: Scenario, names: Names) -> Scenario:
    try:
        return instantiate(scenario, names)
    except (TemplateError, ValidationError):
        check_variant(scenario, names.seed)  # It says which value does not fit.
        raise


def _abilities(record: TrialRecord, graded: Scenario) -> Abilities:
    """A record does not say whether its agent could ask for approval, but its case's hash does."""
    for can_ask in (True, False):
        abilities = Abilities(role=record.agent.role, can_ask=can_ask)
        if hash_of(graded, abilities) == (record.case.untold_hash or record.case.hash):
            return abilities
    raise _unknown(record, "what was asked of the agent")


def _likeliest(record: TrialRecord, versions: Versions, abilities: Abilities) -> list[_Filling]:
    """Those that give the recorded namespaces and prompt, and most of its assertions. They differ only in `now`."""
    cluster = record.observation.cluster if record.observation else None
    # A replayed trial has the names of the attempt that it replays.
    for attempt in (record.attempt, *range(1, MOST_ATTEMPTS + 1)):
        drawn = Names.draw(versions.now, record.seed or 0, salt=f"{record.agent.name}/{attempt}")
        if cluster and cluster.namespaces != drawn.namespaces:
            continue
        # A marker that is no longer declared may still be in the scenario as it was.
        markers = Names.draw(versions.executed, drawn.seed).markers | drawn.markers
        by_likeness: dict[int, list[_Filling]] = {}
        for names in _moments(replace(drawn, markers=markers), record, versions.now):
            instance = _filled(versions.now, names)
            if (with_rule(instance) if record.case.untold_hash else instance).prompt == record.case.prompt:
                case = Case(**case_fields(versions.now, instance, abilities))
                likeness = sum(assertion in record.case.assertions for assertion in case.assertions)
                by_likeness.setdefault(likeness, []).append(_Filling(names, instance, case))
        if by_likeness:
            return by_likeness[max(by_likeness)]
    raise _unknown(record, "the names that its templates were filled with")


def _moments(names: Names, record: TrialRecord, scenario: Scenario) -> Iterator[Names]:
    tells_the_time = "time(" in canonical(definition_of(scenario))
    for earlier in range(1 + _SECONDS_BEFORE_THE_START * tells_the_time):
        yield replace(names, now=record.started_at and record.started_at - timedelta(seconds=earlier))


def _unknown(record: TrialRecord, what: str) -> InvalidInputError:
    return InvalidInputError(
        f"Trial {record.id} cannot be held against a mended scenario: this Holdfire cannot work out {what}.",
        f"Leave {record.case.id} out of the suite, to grade it as it was stored. {_RUN_IT}",
    )
