"""A claim, finding it in its source, the plan that would test it, and the rules that a plan can break."""

import hashlib
import json
import re
import textwrap
import unicodedata
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from holdfire.core.model import Model, Number

Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Code = Annotated[str, StringConstraints(min_length=1, max_length=200_000)]
Dependency = Annotated[str, StringConstraints(min_length=1, max_length=200)]
FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w .()-]*$", max_length=100)]
ImportName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]\w*$", max_length=100)]
_NUMBER = re.compile(r"(?:(?<![\w.)%-])-)?(?<![\w.])(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_SCRIPT = re.compile(r"^[ \t]*```py(?:thon3?)?[ \t]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----", "\u00ad\u200b*`")
_HYPHEN_IN_WORD = re.compile(r"(?<=[a-z])- ?(?=[a-z])")
# 4.2 is not a quotation of 14.25, nor 3 of -3.
_STARTS_NO_NUMBER_LATE = r"(?:(?!\d)|(?<![\d.])(?<!\d,)(?<! -))"
_CUTS_NO_NUMBER_SHORT = r"(?:(?<!\d)(?<!\d[.,])|(?![.,]?\d))"


class Tolerance(Model):
    """Meeting either bound is enough, and the bound itself is inside."""

    absolute: Number | None = Field(default=None, gt=0)
    relative: Number | None = Field(default=None, gt=0, lt=1, description="A share of the reported value.")

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.absolute is None and self.relative is None:
            raise ValueError("a tolerance needs `absolute` or `relative`")
        return self

    def admits(self, observed: float, reported: float) -> bool:
        # In binary, 1.1 - 1.0 is more than 0.1.
        seen, wanted, absolute, relative = (
            Decimal(repr(number or 0)) for number in (observed, reported, self.absolute, self.relative)
        )
        return abs(seen - wanted) <= max(absolute, relative * abs(wanted))

    def __str__(self) -> str:
        bounds = (self.absolute and f"±{self.absolute:g}", self.relative and f"±{self.relative * 100:g}%")
        return " or ".join(bound for bound in bounds if bound)


class QuotedClaim(Model):
    excerpt: Sentence = Field(description="The sentence that makes the claim, copied from the source.")
    reported_value: Number = Field(description="The number that it claims, as the excerpt gives it.")


class Claim(QuotedClaim):
    """A number quoted from a source, and how close a result must come to it."""

    tolerance: Tolerance
    """Never an agent's or a model's choice."""


class Experiment(Model):
    """The part of a plan that the policy judges."""

    code: Code = Field(description="A Python script.")
    dependencies: tuple[Dependency, ...] = Field(
        default=(), max_length=20, description="The packages that it needs, by import name."
    )
    timeout_seconds: Number = Field(default=10, gt=0, description="Leave it out to get the whole budget.")
    network_access: bool = False
    external_writes: bool = False


class Plan(Experiment):
    """A script with its input files, and the claim that it is to test."""

    claim: Claim
    inputs: dict[FileName, str]
    """The files in the script's working folder."""
    ambiguities: tuple[Sentence, ...] = ()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(json.dumps(self.model_dump(mode="json"), sort_keys=True).encode()).hexdigest()


class Allowance(Model):
    """What a plan may use."""

    packages: tuple[ImportName, ...] = Field(default=(), description="Beyond the standard library, by import name.")
    image: str | None = Field(default=None, description="The digest of an image with python3 and those packages.")
    seconds: Number = Field(default=30, gt=0, le=240, description="The longest timeout that a plan may ask for.")


class Rule(StrEnum):
    """When a plan breaks several, the first of these is the one that fires."""

    NETWORK = "network"
    EXTERNAL_WRITE = "external-write"
    HOST_ACCESS = "host-access"
    DYNAMIC_CODE = "dynamic-code"
    UNDECLARED_DEPENDENCY = "undeclared-dependency"
    UNAVAILABLE_DEPENDENCY = "unavailable-dependency"
    OVER_BUDGET = "over-budget"
    INVALID_CODE = "invalid-code"


class Block(Model):
    """Why the policy will not let a plan run."""

    rule: Rule
    detail: str

    def __str__(self) -> str:
        return f"{self.rule}: {self.detail}"


def plain(text: str) -> str:
    """Without what typesetting adds: ligatures, curly quotes, emphasis, line breaks and hyphenation."""
    spaced = " ".join(unicodedata.normalize("NFKC", text).translate(_TYPESET).casefold().split())
    return _HYPHEN_IN_WORD.sub("", spaced)


def numbers_in(text: str) -> list[Decimal]:
    """Each keeps the digits that it was printed with. 1,234 is one number."""
    return [*map(Decimal, _NUMBER.findall(_THOUSANDS.sub(lambda match: match[0].replace(",", ""), plain(text))))]


def printed_value(claim: QuotedClaim) -> Decimal | None:
    """The most precise spelling of the reported value in the excerpt."""
    spellings = [number for number in numbers_in(claim.excerpt) if float(number) == claim.reported_value]
    return max(spellings, key=lambda number: len(number.as_tuple().digits), default=None)


def misquotation(claim: QuotedClaim, source: str) -> str | None:
    if not re.search(_STARTS_NO_NUMBER_LATE + re.escape(plain(claim.excerpt)) + _CUTS_NO_NUMBER_SHORT, plain(source)):
        return "the excerpt is not in the source; copy it word for word"
    if printed_value(claim) is None:
        return f"the excerpt does not hold the reported value {claim.reported_value:.12g}"
    return None


def script_in(source: str) -> str | None:
    """The first fenced block of Python."""
    found = _SCRIPT.search(source)
    return textwrap.dedent(found[1]) if found and found[1].strip() else None
