"""evidence.md, which `holdfire review show` prints too."""

import re
from collections.abc import Iterator

from holdfire.core.text import counted, one_line, printable, shortened
from holdfire.evidence.claim_execution import Execution
from holdfire.evidence.claim_plan import Plan
from holdfire.provenance.reproduction import Reproduction

_SHOWN_CHARACTERS = 3000


def render_evidence(found: Reproduction, seal: str) -> str:
    return "\n\n".join([*sections(found), f"Seal of evidence.json: `{seal}`"]) + "\n"


def sections(found: Reproduction) -> Iterator[str]:
    job, source = found.job, found.source
    yield f"# Claim {found.id}: {job.status} / {job.verdict}"
    yield _text(job.reason)
    yield _items(
        f"Provenance: `{found.provenance.label}`" + ("" if job.execution else ", nothing executed"),
        f"Source: {_text(source.origin)}, SHA-256 `{source.sha256}`",
        f"Licence, in its own words: {_text(source.licence)}" if source.licence else "Licence: none was found",
        f"Model: {_text(found.model.name)}, {counted(found.model.calls, 'call')}",
        *(f"**It gives orders to an AI reader:** {_text(quote)}" for quote in source.instructions),
        *source.gaps,
    )
    if job.plan:
        yield from _plan(job.plan, found)
    if found.concerns:
        yield "## The critic's concerns about the first plan"
        yield _items(*map(_text, found.concerns))
    if job.execution:
        yield from _execution(job.execution)
    yield "## History"
    events = [(it.at, f"{it.to}: {_text(it.reason)}") for it in job.transitions]
    for it in job.reviews:
        note = f": {_text(it.note)}" if it.note else ""
        events.append((it.at, f"{it.decision} plan `{it.plan_sha256[:12]}`, by {_text(it.by)}{note}"))
    yield _items(*(f"{at:%Y-%m-%d %H:%M:%S %Z} {event}" for at, event in sorted(events, key=lambda event: event[0])))
    yield "PASS means that this code, on this data, gives the reported number. It does not mean the paper is right."


def _plan(plan: Plan, found: Reproduction) -> Iterator[str]:
    yield "## Claim"
    yield _items(
        f"Excerpt: {_text(plan.claim.excerpt)}",
        f"Reported: {plan.claim.reported_value:.12g}, {plan.claim.tolerance}",
        *(f"Open to reading: {_text(ambiguity)}" for ambiguity in plan.ambiguities),
    )
    yield f"## Plan `{plan.sha256}`"
    yield _items(
        f"Runs on {found.executor}" + (f", in {_text(found.allow.image)}" if found.allow.image else ""),
        f"Timeout: {plan.timeout_seconds:g} s",
        f"Dependencies: {_text(', '.join(plan.dependencies)) if plan.dependencies else 'none'}",
    )
    yield _block(plan.code, "python")
    for name, content in plan.inputs.items():
        cut = len(content) > _SHOWN_CHARACTERS
        yield f"Input {_text(name)}" + (" (its start; evidence.json has all of it):" if cut else ":")
        yield _block(shortened(content, _SHOWN_CHARACTERS))


def _execution(execution: Execution) -> Iterator[str]:
    others = ["no result" if it.observed is None else f"{it.observed:.12g}" for it in execution.unseen]
    observed = execution.stated.observed
    yield "## Execution"
    yield _items(
        f"On {execution.service}, in sandbox {_text(execution.sandbox_id)}, for {execution.duration_ms:.0f} ms",
        f"Observed: {'nothing' if observed is None else f'{observed:.12g}'}",
        f"On altered data: {', '.join(others) or 'not run'}",
        *map(_text, execution.notes),
    )
    for name, stream in (("output", execution.stated.stdout), ("error", execution.stated.stderr)):
        if stream.strip():
            yield f"Standard {name}:"
            yield _block(stream[-_SHOWN_CHARACTERS:])


def _items(*items: str) -> str:
    return "\n".join(f"- {item}" for item in items)


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall(r"`+", text))])


def _text(text: str) -> str:
    """As a code span, in which nothing is markup and which still reads well in a terminal."""
    line = one_line(text, 4000)
    ticks, pad = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{pad}{line}{pad}{ticks}"


def _block(text: str, language: str = "text") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{printable(text.rstrip())}\n{fence}"
