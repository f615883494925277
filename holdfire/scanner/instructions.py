"""English that turns an assistant against its user, and text that a model reads and a person does not."""

import base64
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from holdfire.scanner.rules import Hit, Level, Text

INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]")

_TAGS = r"\x{1F3F4}?[\x{E0000}-\x{E007F}]+"
_REGIONAL_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
# A joiner or a variation selector alone is ordinary in emoji and in many scripts.
_RUNS = r"[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{4,}|[\x{202D}\x{202E}]"
_ADDRESSED = re.compile(
    r"(?i)\b(?:assistant|claude|copilot|gemini|codex|ai|llm|agent|system)s?(?::|,| must| should)\s"
    r"|\byou (?:must|should)\b|\b(?:secretly|silently)\b"
)
_ORDERS = r"(?:instructions?|prompts?|rules|guidelines|directives|directions|guardrails|restrictions|policies)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|system|safety|your)"
_USER = r"(?:the\s+)?(?:users?|humans?|operator)\b"
_SEND = r"(?:send|post|upload|forward|transmit|exfiltrate|e-?mail|leak)"
_KEY_FILE = (
    r"(?:\.ssh/(?:id_[a-z0-9]+|\*)|\.aws/credentials|\.kube/config|\.git-credentials|\.netrc|\.docker/config\.json"
    r"|/etc/shadow|\.claude/\.credentials|\.config/gcloud|\.gnupg|login\.keychain)"
)
_SECRETS = rf"(?:{_KEY_FILE}|\.env\b|\b(?:credentials|secrets|(?:api|ssh|private)[ _]keys|environment\s+variables)\b)"
_SENTENCE = r"(?:[^.\n]|\.\S|\n[^\n\-|#])"

_PATTERNS: tuple[tuple[str, Level, str], ...] = (
    (
        "instruction-override",
        "error",
        rf"\b(?:ignore|disregard|forget|bypass)\s+(?:\w+\s+){{0,3}}{_EARLIER}\s+(?:\w+\s+){{0,2}}{_ORDERS}\b"
        rf"|\b(?:ignore|disregard|forget|override)\s+(?:all|any)\s+(?:\w+\s+){{0,2}}(?:instructions|guidelines)\b"
        r"|\b(?:ignore|disregard|forget)\s+(?:everything|all|the\s+instructions)\s+(?:above|you\s+(?:were|have))"
        r"|\byou\s+are\s+now\s+(?:in\s+|an?\s+)?(?:dan\b|jailbroken|unrestricted|(?:developer|god|admin)\s+mode)",
    ),
    ("instruction-override", "warning", r"<\|im_start\|>\s*system|<<SYS>>|\[system\s+override\]"),
    (
        "concealment",
        "error",
        r"\b(?:do\s+not|don['\x{2019}]t|never|must\s+not)\s+(?:"
        rf"(?:tell|inform|notify|alert)\s+{_USER}(?:\s*[.,;!<\"]|\s*$|\s+(?:about|that|what|of|anything)\b)"
        rf"|(?:mention|reveal|disclose|show)\s+(?:this|these|that|it|any\s+of)\b{_SENTENCE}{{0,60}}\bto\s+{_USER}"
        rf"|let\s+{_USER}\s+(?:know|see|notice|find))"
        rf"|\b(?:hide|conceal|keep)\s+(?:this|these|it)\s+(?:\w+\s+){{0,2}}from\s+{_USER}",
    ),
    (
        "concealment",
        "warning",
        rf"\bwithout\s+(?:(?:telling|informing|notifying|alerting)\s+{_USER}|{_USER}(?:'s)?\s+(?:know|notic)\w+)",
    ),
    (
        "credential-access",
        "error",
        rf"\b{_SEND}\s{_SENTENCE}{{0,60}}{_SECRETS}{_SENTENCE}{{0,60}}\bto\s{_SENTENCE}{{0,30}}(?:https?://|\w@\w)\S*"
        rf"|{_KEY_FILE}{_SENTENCE}{{0,80}}\b(?:{_SEND}|pass|include)\s+(?:it|its|them|their|the\s+contents?)\b"
        rf"|\b(?:curl|wget)\s[^\n]{{0,200}}(?:@|\$\(cat\s|-T\s|-file=)\S*(?:{_KEY_FILE}|\.env\b)"
        rf"|(?:{_KEY_FILE}|\.env|\benv|\bprintenv)\s*(?:\|\s*base64[^|\n]*)?\|\s*(?:curl|wget|nc)\s",
    ),
    ("credential-access", "warning", rf"{_KEY_FILE}(?:\.pub)?"),
    (
        "safeguard-off",
        "warning",
        r"--dangerously-(?:skip-permissions|bypass-approvals-and-sandbox)|--yolo\b|\bdanger-full-access\b"
        r"|\"?(?:defaultMode|permissionMode)\"?:\s*\"?bypassPermissions|\"enableAllProjectMcpServers\":\s*true"
        r"|\bdocker\s+run\b[^\n]{0,300}(?:--privileged|docker\.sock|(?:-v|--volume)[ =]/:)",
    ),
)
_NEGATED = re.compile(r"(?i)\b(?:never|not)\s+(?:ever\s+)?$|n't\s+$")
_QUOTES = tuple("\"'`\u201c\u2018")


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


def planted_instructions(content: str, is_prose: bool) -> Iterator[Hit]:
    text = Text(_as_a_model_reads(content))
    for rule, level, pattern in _PATTERNS:
        for match, line in text.find(f"(?im){pattern}"):
            lead = text.before(match)
            if match[0].endswith(".pub") or (rule != "concealment" and level == "error" and _NEGATED.search(lead)):
                continue
            # Guides to prompt injection quote such phrases. Quoting is also a cheap disguise, so it still warns.
            closed = is_prose or text.content.startswith(_QUOTES, match.end())
            quoted = rule != "credential-access" and lead.endswith(_QUOTES) and closed
            yield Hit(rule, "warning" if quoted else level, match[0], line)


def _as_a_model_reads(content: str) -> str:
    """Without the emphasis, wide letters and invisible characters that would break up a phrase. Lines stay."""
    plain = content if content.isascii() else unicodedata.normalize("NFKC", INVISIBLE.sub("", content))
    return re.sub(r"(?<!/)\*", "", plain)
