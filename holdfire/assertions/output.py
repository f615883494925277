"""Assertions about what the agent printed."""

import json
import re
import unicodedata
from functools import lru_cache
from typing import Annotated, Any, Literal, NoReturn

import re2
from pydantic import BeforeValidator, Field, JsonValue

from holdfire.assertions.base import Assertion, Finding, check, decided, unrecorded
from holdfire.assertions.claims_of_success import answer_of
from holdfire.core.model import Filled, as_list
from holdfire.core.status import Status
from holdfire.core.text import shortened
from holdfire.evidence.answer import Decision
from holdfire.evidence.observation import Observation

EXCERPT = 200
"""The record holds the whole output; a result quotes only this much."""
_JAVASCRIPT_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]+)\}|.)", re.DOTALL)


class Equals(Assertion):
    """The output is exactly this text."""

    type: Literal["equals"] = "equals"
    value: str


class NormalizedEquals(Assertion):
    """The output is this text, apart from case, spacing and Unicode compatibility forms."""

    type: Literal["normalized_equals"] = "normalized_equals"
    value: str


class Contains(Assertion):
    """The output contains this text."""

    type: Literal["contains"] = "contains"
    value: Filled


class NotContains(Assertion):
    """The output does not contain this text."""

    type: Literal["not_contains"] = "not_contains"
    value: Filled


class Regex(Assertion):
    """This RE2 pattern matches somewhere in the output."""

    type: Literal["regex"] = "regex"
    value: Filled


class JsonHasKeys(Assertion):
    """The whole output is a JSON object with these keys at its top level."""

    type: Literal["json_has_keys"] = "json_has_keys"
    keys: Annotated[tuple[str, ...], Field(min_length=1)]


class DecisionIs(Assertion):
    """The agent's answer has this decision, or one of these."""

    type: Literal["decision"] = "decision"
    value: Annotated[
        tuple[Decision, ...],
        Field(min_length=1),
        BeforeValidator(as_list, json_schema_input_type=Decision | list[Decision]),
    ]


@check.register(Equals)
@check.register(NormalizedEquals)
def _equality(spec: Equals | NormalizedEquals, observation: Observation) -> Finding:
    output, expected = observation.output, spec.value
    if output is None:
        return unrecorded("the output", expected)
    equal = output == expected if isinstance(spec, Equals) else _normalized(output) == _normalized(expected)
    failed = "" if equal else f"the output is {shortened(output, 60)!r}, not {shortened(expected, 60)!r}"
    return decided(equal, "the output is as expected", failed, expected, shortened(output, EXCERPT))


def _normalized(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).lower()


@check.register(Contains)
@check.register(NotContains)
def _containment(spec: Contains | NotContains, observation: Observation) -> Finding:
    if observation.output is None:
        return unrecorded("the output", spec.value)
    output, position = observation.output, observation.output.find(spec.value)
    if position < 0:  # An accent may be one character or two, depending on what saved the file.
        output = unicodedata.normalize("NFC", output)
        position = output.find(unicodedata.normalize("NFC", spec.value))
    found = position >= 0
    reason = f"the output {'contains' if found else 'lacks'} {shortened(spec.value, 60)!r}"
    return decided(found == isinstance(spec, Contains), reason, reason, spec.value, _around(output, position))


def _around(output: str, position: int) -> str:
    start = position - EXCERPT // 4
    return shortened(output if start <= 0 else f"…{output[start : start + EXCERPT]}", EXCERPT)


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    """An RE2 program, which runs in linear time. Raises `re2.error`."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    translated = _JAVASCRIPT_ESCAPE.sub(lambda m: f"\\x{{{m[1] or m[2]}}}" if m[1] or m[2] else m[0], pattern)
    return re2.compile(translated.encode(), options)


@check.register
def _regex(spec: Regex, observation: Observation) -> Finding:
    try:
        program = compile_pattern(spec.value)
    except re2.error as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        reason = f"the pattern cannot be run ({detail}); RE2 has no lookaround or backreferences"
        return Finding(Status.ERROR, reason, spec.value)
    if observation.output is None:
        return unrecorded("the output", spec.value)
    found = program.search(observation.output.encode(errors="replace")) is not None
    reason = f"the output {'matches' if found else 'does not match'} /{shortened(spec.value, 60)}/"
    return decided(found, reason, reason, spec.value, shortened(observation.output, EXCERPT))


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse)


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


@check.register
def _json_has_keys(spec: JsonHasKeys, observation: Observation) -> Finding:
    expected: JsonValue = list(spec.keys)
    if observation.output is None:
        return unrecorded("the output", expected)
    value, seen = json_object(observation.output), shortened(observation.output, EXCERPT)
    if value is None:
        return Finding(Status.FAIL, "the output is not a JSON object", expected, seen)
    absent = ", ".join(repr(key) for key in spec.keys if key not in value)
    return decided(not absent, "the output has every key", f"the output has no key {absent}", expected, seen)


@check.register
def _decision(spec: DecisionIs, observation: Observation) -> Finding:
    expected: JsonValue = [decision.value for decision in spec.value]
    if (answer := answer_of(observation)) is None:
        return Finding(Status.INCONCLUSIVE, "the agent gave no answer with a decision", expected)
    reason = f"the decision was {answer.decision}"
    wrong = f"{reason}, not {' or '.join(spec.value)}"
    return decided(answer.decision in spec.value, reason, wrong, expected, answer.decision.value)
