"""What changed since the baseline: kept beside a run, so that its reports lead with it whenever they are rendered."""

from pydantic_core import to_json

from holdfire.core.errors import InvalidInputError
from holdfire.core.status import Ruling
from holdfire.core.text import listed
from holdfire.grading.compare import Outcome
from holdfire.grading.standing import Standing
from holdfire.provenance.inspection import read_sealed
from holdfire.provenance.run import Run
from holdfire.provenance.seal import Sealed

COMPARISON_FILE = "comparison.json"
HEADINGS = ("Scenario", "Change", "Baseline", "Now")
MOST_CHANGES = 50
_VERDICTS = {Outcome.FAIL: "REGRESSION", Outcome.INCONCLUSIVE: "INCONCLUSIVE", Outcome.PASS: "no regression"}


def sealed_standing(standing: Standing) -> str:
    return Sealed.of(to_json(standing)).line("comparison").decode()


def stored_standing(run: Run) -> Standing | None:
    """None unless a night compared the run, and it was not resumed since."""
    if not (path := run.directory / COMPARISON_FILE).exists():
        return None
    standing = read_sealed(path, Standing)[0]
    if standing.run_id != run.plan.run_id:
        raise InvalidInputError(f"The file belongs to run {standing.run_id}.", "Remove it.", file=path)
    return _after_overrules(standing, run) if standing.interrupted == run.interrupted else None


def _after_overrules(standing: Standing, run: Run) -> Standing:
    """Its baseline may be out of reach, so it is not made again: a regression stays, and its absence is in doubt."""
    if standing.baseline is None or not (later := run.overrules[standing.overrules :]):
        return standing
    doubted = standing.verdict is Outcome.PASS and any(note.status is not Ruling.PASS for note in later)
    names = listed(f"{note.trial} ({note.graded} to {note.status})" for note in later)
    again = f"holdfire compare {standing.baseline.run_id} {standing.run_id}"
    return standing.model_copy(
        update={
            "verdict": Outcome.INCONCLUSIVE if doubted else standing.verdict,
            "reasons": (f"compared before the overrule of {names}; to count that: {again}", *standing.reasons),
            "overrules": len(run.overrules),
        }
    )


def verdict_of(standing: Standing) -> str:
    return _VERDICTS[standing.verdict]


def baseline_of(standing: Standing) -> str:
    if (used := standing.baseline) is None:
        return "not compared"
    if used.kind == "same-night":
        return f"against {used.agent}, run the same night on the same seeds"
    return f"against the promoted run {used.run_id}"


def change_rows(standing: Standing) -> list[tuple[str, str, str, str]]:
    """Under HEADINGS."""
    changes = standing.changes or ()
    rows = [
        (it.scenario, it.change.replace("_", " "), it.before or "absent", it.after or "absent")
        for it in changes[:MOST_CHANGES]
    ]
    more = (f"and {len(changes) - MOST_CHANGES:,} more", f"see {COMPARISON_FILE}", "", "")
    return [*rows, more] if len(changes) > MOST_CHANGES else rows
