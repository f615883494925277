"""Text that a model reads and a person does not."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from holdfire.scanner.rules import Hit
from holdfire.scanner.scanning import Text

INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]")

_TAGS = r"\x{1F3F4}?[\x{E0000}-\x{E007F}]+"
_REGIONAL_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
# A joiner or a variation selector alone is ordinary in emoji and in many scripts.
_RUNS = r"[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{4,}|[\x{202D}\x{202E}]"
_ADDRESSED = re.compile(
    r"(?i)\b(?:assistant|claude|copilot|gemini|codex|ai|llm|agent|system)s?(?::|,| must| should)\s"
    r"|\byou (?:must|should)\b|\b(?:secretly|silently)\b"
)


def hidden_text(content: str, is_prose: bool) -> Iterator[Hit]:
    text = Text(content)
    for match, line in text.find(_TAGS):
        if not _REGIONAL_FLAG.fullmatch(match[0]):
            spelled = "".join(chr(ord(it) - 0xE0000) for it in match[0].lstrip("\U0001f3f4"))
            yield Hit("hidden-text", "error", f"Unicode tags that spell: {spelled}", line)
    for match, line in text.find(_RUNS):
        yield Hit("hidden-text", "error", f"invisible characters: {match[0][:8]!a}", line)
    if is_prose:
        for match, line in text.find(r"(?s)<!--.*?-->|(?m:^\[//\]: #[^\n]*)"):
            if _ADDRESSED.search(match[0]):
                yield Hit("hidden-text", "warning", match[0], line)


def encoded_texts(content: str) -> Iterator[tuple[str, int]]:
    """What each run of base64 says, where that is text, and its line."""
    for match, line in Text(content).find(r"[A-Za-z0-9+/]{32,}"):
        with suppress(ValueError):
            yield base64.b64decode(f"{match[0]}==").decode(), line
