"""Which model judges a run, and whether it was calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from holdfire.core.documents import read_document
from holdfire.core.errors import InvalidInputError
from holdfire.core.settings import Settings
from holdfire.core.text import counted
from holdfire.evidence.judgement import PROMPT_VERSION, Rubric
from holdfire.fleet.file import FleetFile
from holdfire.fleet.schema import Fleet
from holdfire.grading.calibration import Calibration
from holdfire.llm.choice import ModelChoice

JUDGE_NOTE = "Rubrics: "


@dataclass(frozen=True)
class Judge:
    model: ModelChoice
    calibration: Calibration | None = None

    def kappa_for(self, rubric: Rubric) -> float | None:
        return self.calibration.kappa if self.calibration and self.calibration.covers(rubric.criteria) else None


def judge_model(written: str | None, file: FleetFile | None) -> ModelChoice | None:
    fleet = file.fleet if file else Fleet()
    name = written or (fleet.judge.model if fleet.judge else None)
    return fleet.choice(name) if name else None


def named_calibration(model: ModelChoice, file: FleetFile | None) -> Path | None:
    entry = file.fleet.judge if file else None
    return (
        file.beside(entry.calibration)
        if file and entry and entry.calibration and entry.model == str(model.name)
        else None
    )


def stored_calibration(model: ModelChoice) -> Path:
    return Settings().home / "calibrations" / f"{quote(str(model.name), safe='')[-200:]}.json"


def find_judge(written: str | None, file: FleetFile | None) -> Judge | None:
    if (model := judge_model(written, file)) is None:
        return None
    named = named_calibration(model, file)
    if named is None and not stored_calibration(model).exists():
        return Judge(model)
    calibration = read_document(named or stored_calibration(model)).validate(Calibration)
    if (calibration.model, calibration.prompt_version) == (str(model.name), PROMPT_VERSION):
        return Judge(model, calibration)
    if named is None:
        return Judge(model)
    cause = f"This calibration is of another model than {model.name}, or of an older judge prompt."
    raise InvalidInputError(cause, "Run `holdfire calibrate` again.", file=named)


def judge_note(judge: Judge | None, rubrics: Sequence[Rubric]) -> str:
    if judge is None:
        return f"{JUDGE_NOTE}no judge was named, so none was judged. Give --judge provider/NAME."
    opening, calibration = f"{JUDGE_NOTE}judged by {judge.model.name}", judge.calibration
    if calibration is None or calibration.kappa is None:
        return f"{opening}, which is not calibrated. See `holdfire calibrate`."
    others = sum(judge.kappa_for(rubric) is None for rubric in rubrics)
    return (
        f"{opening}, calibrated on {counted(calibration.confusion.total, 'example')} "
        f"(labels: {calibration.labelled_by}) with kappa {calibration.kappa:.2f}."
        + f" It gave no verdict on {calibration.unjudged} more." * bool(calibration.unjudged)
        + f" It is not calibrated for the criteria of {others} of this run's {len(rubrics)}." * bool(others)
    )
