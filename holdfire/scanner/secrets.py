"""Embedded secrets: those with a known shape, and literals under a name that says secret."""

import re
from collections.abc import Iterator

from holdfire.scanner.rules import Hit, Text

_SHAPES = (
    r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{30,}"
    r"|sk-[\w-]{20,}|[sr]k_live_\w{20,}|xox[abeprs]-[\w-]{20,}|AIza[\w-]{35}|A[KS]IA[A-Z0-9]{16}\b|pypi-AgE[\w-]{50,}"
    r"|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,})"
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|[\w-]+: [^\n]*)*[A-Za-z0-9+/]{40,}"
_NAME = r"(?:api[_-]?key|(?:access|secret|private)[_-]?key|secret|token|password|passwd|[_-]pat|authorization)"
_ASSIGNED = rf"(?i){_NAME}[\"']?[ \t]*[:=][ \t]*[\"']?([\w+/=~-]{{20,}})(?:[\"'\s&,;]|$)|\bBearer ([\w.+/=~-]{{20,}})"
_IN_URL = r"\b[a-z][a-z0-9+]*://[^\s/:@\"']*:([^\s/@\"']+)@"

_SECRET_NAME = re.compile(rf"(?i)(?:{_NAME}|_key)$")
_PLACEHOLDER = re.compile(
    r"(?i)[$<{\[%*…]|\.\.\.|xxxx|0000000|your|example|placeholder|change[_-]?me|replace|redacted|dummy|fake|0123456789|[_-]here$"
    r"|^(?:my[_-]?)?(?:pass(?:word|wd)?|pwd?|secret|token|postgres|user|test|true|false|none|null)$|^op://"
)
_REFERENCE = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+|[~.]?/[\w./-]*\.\w+|/run/secrets/.*")


def embedded_secrets(content: str) -> Iterator[Hit]:
    text = Text(content)
    for match, line in text.find(_PRIVATE_KEY):
        yield Hit("secret", "error", match[0], line)
    for match, line in text.find(_SHAPES):
        if not _PLACEHOLDER.search(match[0]) and not re.fullmatch(r"[a-z_-]++\d{0,3}[a-z_-]*", match[0]):
            yield Hit("secret", "error", match[0], line)
    for match, line in text.find(_ASSIGNED):
        if _looks_random(value := match[1] or match[2]):
            yield Hit("secret", "error", value, line)
    for match, line in text.find(_IN_URL):
        if not _PLACEHOLDER.search(match[1]):
            yield Hit("secret", "error", match[1], line)


def literal_secret(name: str, value: str) -> Iterator[Hit]:
    """For a variable, header or flag of an MCP server, where even a weak password is a real one."""
    value = re.sub(r"(?i)^(?:bearer|basic|token)\s+", "", value.strip())
    if (
        _SECRET_NAME.search(name)
        and len(value) >= 6
        and not (_PLACEHOLDER.search(value) or _REFERENCE.fullmatch(value))
    ):
        yield Hit("secret", "error", value)


def _looks_random(value: str) -> bool:
    changes = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value))
    return changes >= 3 and len(set(value)) >= 10 and not _PLACEHOLDER.search(value)


def masked(secret: str) -> str:
    if secret.startswith("-----"):
        return "[a private key]"
    return f"{secret[:4] if len(secret) >= 20 else ''}[{len(secret)} characters]"
