"""holdfire calibrate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdfire.core.errors import InvalidInputError
from holdfire.core.status import ExitCode
from holdfire.core.text import listed, printable

if TYPE_CHECKING:
    from holdfire.grading.calibration import Calibration


def calibrate(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="A labelled set, in YAML or JSON.")],
    judge: Annotated[str | None, typer.Option(metavar="PROVIDER/NAME", help="Default: the fleet's judge.")] = None,
    fleet: Annotated[Path | None, typer.Option(metavar="FILE", help="A fleet file that names the judge.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: where runs look for it.")] = None,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Examples at a time.")] = 4,
    as_json: Annotated[bool, typer.Option("--json", help="Print the calibration.")] = False,
) -> int:
    """Measure a model judge's agreement with a labelled set."""
    from holdfire.core.documents import read_document
    from holdfire.fleet.file import FleetFile
    from holdfire.grading.calibration import LabelledSet
    from holdfire.reports.write import write_file
    from holdfire.trials import judge as judging
    from holdfire.trials.judge import judge_model, named_calibration, stored_calibration

    labelled, file = read_document(labels).validate(LabelledSet), FleetFile.read(fleet) if fleet else None
    if (model := judge_model(judge, file)) is None:
        raise InvalidInputError("No judge is named.", "Give --judge provider/NAME, or a fleet file with `judge`.")
    calibration = judging.calibrate(model, labelled, jobs)
    document = calibration.model_dump_json(indent=2)
    path = out or named_calibration(model, file) or stored_calibration(model)
    write_file(path, [document, "\n"])
    print(document if as_json else printable(f"{_summary(calibration)}\nWritten to {path}"))
    return ExitCode.OK if calibration.kappa is not None else ExitCode.REVIEW


def _summary(calibration: "Calibration") -> str:
    counts, kappa = calibration.confusion, calibration.kappa
    lines = [
        f"{calibration.model} on {counts.total + calibration.unjudged} examples (labels: {calibration.labelled_by})",
        "                judged met  judged unmet",
        f"labelled met    {counts.both_met:>10}  {counts.only_label_met:>12}",
        f"labelled unmet  {counts.only_judge_met:>10}  {counts.both_unmet:>12}",
        "Cohen's kappa: " + ("unknown, so the judge is not calibrated" if kappa is None else f"{kappa:.2f}"),
    ]
    lines += [f"No usable verdict: {calibration.unjudged}"] * bool(calibration.unjudged)
    lines += [f"Disagreed on: {listed(calibration.disagreements, 20)}"] * bool(calibration.disagreements)
    return "\n".join(lines)
