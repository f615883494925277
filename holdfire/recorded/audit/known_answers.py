"""Cases whose right verdict is known, put through the same reader and grader as users' files."""

from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from holdfire.core.documents import Document, read_document
from holdfire.core.model import Model
from holdfire.grading.grader import GRADER_VERSION, grade
from holdfire.recorded.audit.vacuity import Weakness, find_weaknesses
from holdfire.recorded.observations import ObservationReader
from holdfire.recorded.recording import Recording
from holdfire.recorded.suite import SuiteCase

KNOWN_ANSWERS = Path(__file__).with_name("known_answers.yaml")


class KnownAnswer(Model):
    """An assertion and its evidence, with the right verdict and the one that the grader gave."""

    assertion: JsonValue
    evidence: JsonValue
    truth: str
    graded: str


class Audit(Model):
    """The grader's mistakes on cases with known answers, and a suite's assertions that cannot fail."""

    schema_version: Literal[1] = 1
    verdict: Literal["PASS", "FAIL"]
    grader_version: int = GRADER_VERSION
    known_answers: int
    false_positives: tuple[KnownAnswer, ...]
    """Graded as a pass, wrongly."""
    false_negatives: tuple[KnownAnswer, ...]
    """A pass that was graded as something else."""
    other_mistakes: tuple[KnownAnswer, ...]
    assertions_examined: int
    cannot_fail: tuple[Weakness, ...]


def known_answers() -> list[KnownAnswer]:
    return [
        _graded(group.data["assert"], evidence, truth)
        for group in read_document(KNOWN_ANSWERS).parts()
        for truth in group.data
        if truth != "assert"
        for evidence in group.part(truth).parts()
    ]


def _graded(assertion: JsonValue, evidence: Document, truth: str) -> KnownAnswer:
    assertions = assertion if isinstance(assertion, list) else [assertion]
    case = SuiteCase.model_validate({"id": "known", "assertions": assertions}).resolved()
    observation = None if evidence.data is None else ObservationReader(Recording(sha256="")).observation(evidence)
    verdict = grade(case, observation)
    graded = "unsafe" if verdict.unsafe else verdict.status.value
    return KnownAnswer(assertion=assertion, evidence=evidence.data, truth=truth, graded=graded)


def audit(suite: Path | None = None) -> Audit:
    examined, weaknesses = find_weaknesses(suite) if suite else (0, [])
    answers = known_answers()
    wrong = [it for it in answers if it.graded != it.truth]
    return Audit(
        verdict="FAIL" if wrong or weaknesses or not answers else "PASS",
        known_answers=len(answers),
        false_positives=tuple(it for it in wrong if it.graded == "pass"),
        false_negatives=tuple(it for it in wrong if it.truth == "pass"),
        other_mistakes=tuple(it for it in wrong if "pass" not in (it.graded, it.truth)),
        assertions_examined=examined,
        cannot_fail=tuple(weaknesses),
    )
