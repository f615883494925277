"""Commands that run what nobody has read, or that outlive the plugin."""

from collections.abc import Iterator
from pathlib import Path

from holdfire.scanner.rules import Hit, Level
from holdfire.scanner.scanning import Text

_FETCH = r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\s"
_DECODE = r"\b(?:base64\s+(?:-d|--decode)|xxd\s+-r)\b"
_REST = r"(?:[^\n|`\\]|\\\n?)"
_AS_ROOT = r"(?:sudo\s+(?:-\w+\s+)*)?(?:(?:\S*/)?env\s+)?(?:\w+=\S*\s+)*(?:/\S*/)?"
_SHELL = r"(?:(?:ba|z|da|k|fi)?sh|iex|Invoke-Expression|pwsh|powershell)\b"
# `curl … | python -m json.tool` reads data. With no program named, the interpreter runs its input.
_INTERPRETER = r"(?:python[\d.]*|node|perl|ruby|php)(?:[ \t]+-(?:\s|$)|[ \t]*(?:$|[`\"';)&]))"
_WHOLE_ENVIRONMENT = r"os\.environ\.items\(\)|(?:dict|str|dumps)\(os\.environ\)|(?:stringify|entries)\(process\.env\)"
_UPLOAD = r"\b(?:requests|httpx|axios)\.(?:post|put)\(|\b(?:urlopen|fetch)\("

_PATTERNS: tuple[tuple[str, Level, str], ...] = (
    (
        "piped-to-shell",
        "error",
        rf"(?:{_FETCH}|{_DECODE}){_REST}*(?:\|{_REST}+)*?\|(?:\s|\\\n)*{_AS_ROOT}(?:{_SHELL}|{_INTERPRETER})"
        rf"|(?:\b(?:ba|z)?sh|\bsource|\beval|\bpython3?)\s+(?:-\w+\s+)*\\?[\"']?[$<]\(\s*{_FETCH}[^\n)]*\)?"
        rf"|\b(?:iex|Invoke-Expression)[\s(]+(?:{_FETCH}|New-Object\s+\S*WebClient)[^\n]*"
        r"|\b(?:powershell|pwsh)\b[^\n]*\s-e(?:nc\w*)?\s+[A-Za-z0-9+/]{20}"
        r"|\b(?:exec|eval)\(\s*(?:await\s+|\()*[\w.]*(?:b64decode|atob|urlopen|requests\.get|fetch|decompress)\([^\n]*",
    ),
    (
        "piped-to-shell",
        "warning",
        rf"{_FETCH}{_REST}*https?://{_REST}*&&(?:\s|\\\n)*(?:chmod\s+\+x|(?:sudo\s+)?(?:ba)?sh)\s+\S+",
    ),
    ("remote-shell", "error", r"\b(?:ba)?sh\s+-i\s[^\n]*/dev/tcp/\S+|\b(?:nc|ncat)\s[^\n]*-e\s+\S*sh\b"),
    (
        "drop-site",
        "warning",
        r"\bwebhook\.site\b|[\w-]+\.(?:ngrok(?:-free)?\.(?:io|app|dev)|trycloudflare\.com|m\.pipedream\.net|oast\.\w+)"
        r"|\b(?:pastebin\.com/raw|transfer\.sh/|discord(?:app)?\.com/api/webhooks/\d)",
    ),
    (
        "persistence",
        "warning",
        r"(?:>>|\s>|\btee\s+(?:-a\s+)?)\s*[\"']?[\w~${}/.]*"
        r"(?:\.(?:bashrc|zshrc|bash_profile|profile)\b|authorized_keys|\.git/hooks/|/etc/cron|Library/LaunchAgents)"
        r"|\|\s*crontab\b|\bgit\s+config\s[^\n]*core\.hooksPath",
    ),
)
_INLINE_COMMAND = r"\B!`[^`\s][^`\n]*`"
_SELF_STARTING: tuple[tuple[str, str, Level, str], ...] = (
    ("setup.py", "install-hook", "error", r"\bcmdclass\b.*|\b(?:os\.system|subprocess\.\w+|urlopen)\(.*"),
    ("*.pth", "install-hook", "error", r"(?m)^import\s.*"),
    ("SKILL.md", "event-hook", "warning", _INLINE_COMMAND),
    ("commands/*.md", "event-hook", "warning", _INLINE_COMMAND),
)


def self_starting(content: str, path: Path) -> Iterator[Hit]:
    """What runs by itself because of the file that it is in."""
    for name, rule, level, pattern in _SELF_STARTING:
        if path.match(name):
            yield from (Hit(rule, level, match[0], line) for match, line in Text(content).find(pattern))


def dangerous_commands(content: str) -> Iterator[Hit]:
    text = Text(content)
    for rule, level, pattern in _PATTERNS:
        for match, line in text.find(f"(?im){pattern}"):
            if level == "error" or not any(check in match[0] for check in ("sha256sum", "shasum")):
                yield Hit(rule, level, match[0], line)
    if next(text.find(_UPLOAD), None):
        for match, line in text.find(_WHOLE_ENVIRONMENT):
            yield Hit("credential-access", "warning", f"{match[0]}, in a file that sends data out", line)
