from typing import Literal

from holdfire.core.assertions import Assertion
from holdfire.core.observation import Observation
from holdfire.core.status import Status
from holdfire.grading.finding import Finding, check


class MaxWords(Assertion):
    type: Literal["max_words"] = "max_words"
    value: int


@check.register
def _(spec: MaxWords, observation: Observation) -> Finding:
    if observation.output is None:
        return Finding(Status.INCONCLUSIVE, "no output was recorded", spec.value)
    words = len(observation.output.split())
    return Finding(Status.PASS if words <= spec.value else Status.FAIL, f"{words} words", spec.value, words)
