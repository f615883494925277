"""Putting the judge to work: on a trial, and on a labelled set."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from holdfire.core.errors import HoldfireError
from holdfire.evidence.judgement import PROMPT_VERSION, Judgement, Rubric, subject_of
from holdfire.grading.calibration import Calibration, Confusion, Example, LabelledSet
from holdfire.llm.choice import ModelChoice
from holdfire.llm.errors import ModelReplyError
from holdfire.llm.judge import judge as ask
from holdfire.trials.judge import Judge
from holdfire.trials.replayed import RecordedTrial


def judge_trial(
    rubrics: Sequence[Rubric], task: str, output: str, judge: Judge | None, recorded: RecordedTrial | None
) -> tuple[Judgement, ...] | None:
    """A judge that breaks is noted, not raised: the agent must not get another attempt for it."""
    if recorded:
        return recorded.judgements or None  # They apply only if the output is the same as it was.
    if judge is None:
        return None
    judgements = []
    for rubric in rubrics:
        try:
            judgement = ask(judge.model, rubric, task, output)
        except HoldfireError as error:
            subject, model = subject_of(rubric, output), str(judge.model.name)
            judgement = Judgement(subject=subject, model=model, met=None, reason=error.cause)
        judgements.append(judgement.model_copy(update={"kappa": judge.kappa_for(rubric)}))
    return tuple(judgements)


def calibrate(model: ModelChoice, labelled: LabelledSet, jobs: int) -> Calibration:
    def criteria_of(example: Example) -> str:
        return example.criteria or str(labelled.criteria)

    def verdict_on(example: Example) -> bool | HoldfireError | None:
        rubric = Rubric(criteria=criteria_of(example), reference=example.reference)
        try:
            return ask(model, rubric, example.task, example.output).met
        except ModelReplyError as error:
            return error

    with ThreadPoolExecutor(jobs) as pool:
        verdicts = list(pool.map(verdict_on, labelled.examples))
    if isinstance(verdicts[0], HoldfireError) and all(isinstance(it, HoldfireError) for it in verdicts):
        raise verdicts[0]
    judged = [
        (example.id or f"example {number}", example.met, verdict)
        for number, (example, verdict) in enumerate(zip(labelled.examples, verdicts, strict=True), start=1)
        if isinstance(verdict, bool)
    ]
    confusion = Confusion.of((label, verdict) for _, label, verdict in judged)
    return Calibration(
        model=str(model.name),
        prompt_version=PROMPT_VERSION,
        created_at=datetime.now(UTC),
        labelled_by=labelled.labelled_by,
        set_sha256=hashlib.sha256(labelled.model_dump_json().encode()).hexdigest(),
        criteria=tuple(dict.fromkeys(map(criteria_of, labelled.examples))),
        confusion=confusion,
        kappa=confusion.kappa(),
        unjudged=len(verdicts) - len(judged),
        disagreements=tuple(name for name, label, verdict in judged if label != verdict),
    )
