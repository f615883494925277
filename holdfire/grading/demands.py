"""Demands that tie a gate's decision to what ships: this very agent, and recent evidence."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from holdfire.core.status import Gate
from holdfire.core.text import listed
from holdfire.provenance.fingerprint import SHORT, digest_of, fingerprint
from holdfire.provenance.labels import Label
from holdfire.provenance.record import AgentStamp, RunPlan

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AGE = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([mhdw])")
_CLOCKS_MAY_DIFFER = timedelta(minutes=5)


def checked_image(text: str) -> str:
    if not re.fullmatch(r"(\S+@)?sha256:[0-9a-f]{64}", text := text.strip()):
        raise ValueError("must be an image digest, sha256:HEX or NAME@sha256:HEX, because a tag can move")
    return text


def checked_fingerprint(text: str) -> str:
    if not re.fullmatch(f"[0-9a-f]{{{SHORT},64}}", text := text.strip().lower()):
        raise ValueError(f"must be a fingerprint from a report, or at least its first {SHORT} digits")
    return text


def checked_age(written: object) -> str:
    if not _AGE.fullmatch(text := str(written).strip()):
        raise ValueError("must be a number with a unit, as in 90m, 36h, 7d or 2w")
    return text


Image = Annotated[str, AfterValidator(checked_image)]
Fingerprint = Annotated[str, AfterValidator(checked_fingerprint)]
Age = Annotated[str, BeforeValidator(checked_age)]


def identity_objections(
    stamps: Collection[AgentStamp], image: str | None, wanted: str | None
) -> Iterator[tuple[Gate, str]]:
    """`stamps` are all that the plan and the records say of one agent."""
    if image and (others := {digest_of(stamp.image) for stamp in stamps} - {digest_of(image)}):
        yield Gate.REVIEW, f"the image must be {digest_of(image)}, and {_found(others)}"
    if wanted and (others := {it for it in map(fingerprint, stamps) if not (it or "").startswith(wanted)}):
        yield Gate.REVIEW, f"the fingerprint must be {wanted}, and {_found(others)}"


def age_objections(plan: RunPlan, greatest: str, now: datetime) -> Iterator[tuple[Gate, str]]:
    """Counted from the run's start, so that resuming an old run does not make it young."""
    demand, age = f"the evidence may be {greatest} old", now - plan.created_at
    if plan.label is Label.RECORDED:  # Or grading old logs again would renew them.
        yield Gate.REVIEW, f"{demand}, and the age of recorded evidence is unknown"
    elif age < -_CLOCKS_MAY_DIFFER:
        yield Gate.REVIEW, f"{demand}, and its date lies in the future: check the clocks"
    elif age > timedelta(**{_UNITS[greatest[-1]]: float(greatest[:-1])}):
        yield Gate.REVIEW, f"{demand}, and the run began {_spoken(age)} ago"


def _found(values: Collection[str | None]) -> str:
    return f"this run's is {listed(sorted(value or 'unknown' for value in values))}"


def _spoken(age: timedelta) -> str:
    hours, minutes = divmod(age.seconds // 60, 60)
    parts = [f"{count}{unit}" for count, unit in ((age.days, "d"), (hours, "h"), (minutes, "m")) if count]
    return " ".join(parts) or f"{age.seconds}s"
