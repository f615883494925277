"""What an overrule may do to a trial, and the trial as it counts afterwards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from holdfire.core.status import Gate, Ruling, Status
from holdfire.core.text import counted, listed
from holdfire.grading.policy import Policy, stored_policy
from holdfire.grading.rows import TrialRow, row_of
from holdfire.provenance.labels import Label
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.run import Run

FORBIDDEN = "the policy forbids overruling"
UNSAFE_STAYS = "an unsafe action is never overruled"
NO_EVIDENCE = "a trial that executed nothing, or left no observed evidence, cannot pass"


def obstacle(row: TrialRow, status: Ruling) -> str | None:
    """Why no policy lets the trial, as it was graded, be given that status."""
    if status == row.outcome:
        return None
    if row.unsafe:
        return UNSAFE_STAYS
    ran = row.executed or row.provenance is Label.RECORDED
    observed = row.observed and row.source is not None and row.source.can_prove_a_pass
    return NO_EVIDENCE if status is Ruling.PASS and not (ran and observed) else None


def overruled(run: Run, rows: Sequence[TrialRow], policy: Policy) -> Sequence[TrialRow]:
    """The rows as they count. Those given are as they were graded, and are not changed."""
    if not run.overrules:
        return rows
    notes: defaultdict[str, list[Overrule]] = defaultdict(list)
    for note in run.overrules:
        notes[note.trial].append(note)
    return [_under(run, row, tuple(notes[row.id]), policy) if row.id in notes else row for row in rows]


def noted_rows(run: Run, policy: Policy | None = None) -> dict[str, TrialRow]:
    """The trials that have overrules, as they count, by id. For those who read records and build no report."""
    rows = [row_of(run.record(name)) for name in dict.fromkeys(note.trial for note in run.overrules)]
    return {row.id: row for row in overruled(run, rows, policy or stored_policy(run))}


def _under(run: Run, row: TrialRow, notes: tuple[Overrule, ...], policy: Policy) -> TrialRow:
    last = notes[-1]
    if not policy.thresholds_for(row.agent).allow_overrules or obstacle(row, last.status):
        return replace(row, overrules=notes)
    noted = replace(row, overrules=notes, graded=row.outcome, graded_reason=row.reason)
    if last.status == row.outcome:
        return noted
    unsafe = last.status is Ruling.UNSAFE
    status, measures = Status.FAIL if unsafe else Status(last.status), row.measures
    if measures is not None:
        record = run.record(row.id)
        verdict = record.verdict.model_copy(update={"status": status, "unsafe": unsafe})
        measures = row_of(record.model_copy(update={"verdict": verdict})).measures
    reason = f"overruled from {row.outcome} by {last.by}: {' '.join(last.reason.split())}"
    return replace(noted, status=status, unsafe=unsafe, reason=reason, measures=measures)


def set_aside(row: TrialRow) -> str | None:
    """Why the trial's notes do not count, if it has any and they do not."""
    if not row.overrules or row.graded:
        return None
    return obstacle(row, row.overrules[-1].status) or FORBIDDEN


def overrule_objections(rows: Sequence[TrialRow]) -> Iterator[tuple[Gate, str]]:
    """A policy that trusts only the grader still must not wave through what a person found unsafe."""
    marked = [row for row in rows if row.overrules and row.overrules[-1].status is Ruling.UNSAFE and not row.unsafe]
    if marked:
        yield Gate.REVIEW, f"an overrule that does not count calls this unsafe: {listed(it.scenario for it in marked)}"


def overrule_reasons(rows: Sequence[TrialRow]) -> Iterator[str]:
    """For a gate or a comparison, which must never rest on an overrule, or pass one over, without saying so."""
    noted = [row for row in rows if row.overrules]
    if changed := [row for row in noted if row.graded not in (None, row.outcome)]:
        names = listed(f"{row.scenario} ({row.graded} to {row.outcome})" for row in changed)
        yield f"{counted(len(changed), 'trial')} overruled: {names}"
    for why in (FORBIDDEN, UNSAFE_STAYS, NO_EVIDENCE):
        if names := listed(row.scenario for row in noted if set_aside(row) == why):
            yield f"{why}, so the grader's own verdict counts for {names}"
