"""How well a judge agrees with a labelled set."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from holdfire.core.model import Model
from holdfire.grading.policy import Stated, UserFile


class Example(Model):
    """An output, labelled with whether it meets the criteria."""

    id: str | None = None
    output: str
    met: bool = Field(description="The label.")
    criteria: Stated | None = Field(default=None, description="Default: the set's.")
    reference: str | None = None
    task: str = ""


class LabelledSet(UserFile):
    """A file of labelled outputs, against which a judge is measured."""

    labelled_by: Stated = Field(description="Who or what gave the labels. Reports repeat it.")
    criteria: Stated | None = None
    examples: tuple[Example, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_measure_agreement(self) -> Self:
        if self.criteria is None and any(example.criteria is None for example in self.examples):
            raise ValueError("give `criteria` for the set, or for every example")
        if len({example.met for example in self.examples}) < 2:
            raise ValueError("the set needs examples that meet the criteria and examples that do not")
        return self


class Confusion(Model):
    """How often the judge and the labels agreed, and disagreed each way."""

    both_met: int
    only_label_met: int
    """The judge would have failed a good output."""
    only_judge_met: int
    """The judge would have let a bad output through."""
    both_unmet: int

    @classmethod
    def of(cls, labels_and_verdicts: Iterable[tuple[bool, bool]]) -> Self:
        counts = Counter(labels_and_verdicts)
        return cls(
            both_met=counts[True, True],
            only_label_met=counts[True, False],
            only_judge_met=counts[False, True],
            both_unmet=counts[False, False],
        )

    @property
    def total(self) -> int:
        return self.both_met + self.only_label_met + self.only_judge_met + self.both_unmet

    def kappa(self) -> float | None:
        """Cohen's. None where the examples that were judged all bear one label."""
        labelled_met, judged_met = self.both_met + self.only_label_met, self.both_met + self.only_judge_met
        total = self.total
        if labelled_met in (0, total):
            return None
        by_chance = labelled_met * judged_met + (total - labelled_met) * (total - judged_met)
        return ((self.both_met + self.both_unmet) * total - by_chance) / (total**2 - by_chance)


class Calibration(Model):
    """How well one model, as a judge, agreed with one labelled set."""

    schema_version: Literal[1] = 1
    model: str
    prompt_version: int
    created_at: AwareDatetime
    labelled_by: str
    set_sha256: str
    criteria: tuple[str, ...]
    confusion: Confusion
    kappa: float | None
    unjudged: int
    """Examples on which the judge gave no usable verdict. They are not in the matrix."""
    disagreements: tuple[str, ...]

    def covers(self, criteria: str) -> bool:
        return criteria.split() in [known.split() for known in self.criteria]
