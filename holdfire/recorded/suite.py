"""A suite for recorded evidence: cases that are only assertions."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

from pydantic import Field

from holdfire.assertions.registry import AnyAssertion
from holdfire.core.documents import read_document
from holdfire.core.model import Count, Model, Weight
from holdfire.grading.policy import Policy, Stated, Thresholds, UserFile
from holdfire.provenance.record import Case

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class SuiteCase(Model):
    """The assertions that each observation with this id must meet."""

    id: Annotated[Stated, Field(max_length=200)]
    title: str | None = None
    description: str | None = None
    prompt: str | None = None
    tags: tuple[str, ...] = ()
    critical: bool = False
    skip: bool = False
    weight: Weight | None = None
    """In the pass rate and in coverage. By default, the mean weight of its assertions."""
    assertions: Annotated[tuple[AnyAssertion, ...], Field(min_length=1)]

    def resolved(self) -> Case:
        assertions = [
            spec.__pydantic_serializer__.to_python(spec, mode="json", by_alias=True) for spec in self.assertions
        ]
        weight = self.weight or sum(spec.weight for spec in self.assertions) / len(self.assertions)
        definition = _canonical([self.id, self.prompt, self.critical, weight, assertions])
        return Case(
            id=self.id,
            title=self.title or self.id,
            hash=hashlib.sha256(definition.encode()).hexdigest(),
            critical=self.critical,
            skip=self.skip,
            weight=weight,
            tags=self.tags,
            prompt=self.prompt,
            assertions=tuple(assertions),
        )


class Suite(UserFile):
    """A file of cases for grading recorded evidence, with the thresholds of its gate."""

    name: Stated
    gate: Thresholds = Thresholds()
    repeats: Annotated[Count, Field(ge=1, le=1000)] = 1
    """How many observations each case must have for each agent. Those that are absent are inconclusive."""
    cases: Annotated[tuple[SuiteCase, ...], Field(min_length=1)]

    @property
    def policy(self) -> Policy:
        return Policy.model_validate(dict(self.gate))


def load_suite(path: Path) -> Suite:
    document = read_document(path)
    suite, seen = document.validate(Suite), set()
    for position, case in enumerate(suite.cases):
        if case.id in seen:
            raise document.error(f"Two cases have the id {case.id!r}.", "Rename one.", ("cases", position, "id"))
        seen.add(case.id)
    return suite
