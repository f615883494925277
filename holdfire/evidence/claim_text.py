"""Finding quotations, numbers and scripts in a source."""

import re
import textwrap
import unicodedata
from decimal import Decimal

from holdfire.evidence.claim_plan import QuotedClaim

_NUMBER = re.compile(r"(?:(?<![\w.)%-])-)?(?<![\w.])(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_SCRIPT = re.compile(r"^[ \t]*```py(?:thon3?)?[ \t]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----", "\u00ad\u200b*`")
_HYPHEN_IN_WORD = re.compile(r"(?<=[a-z])- ?(?=[a-z])")
# 4.2 is not a quotation of 14.25, nor 3 of -3.
_STARTS_NO_NUMBER_LATE = r"(?:(?!\d)|(?<![\d.])(?<!\d,)(?<! -))"
_CUTS_NO_NUMBER_SHORT = r"(?:(?<!\d)(?<!\d[.,])|(?![.,]?\d))"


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
