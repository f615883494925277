"""Commands that run what nobody has read, outlive the plugin, or fetch something without saying exactly which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from holdfire.scanner.rules import Hit, Level, Text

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
_VERSION = r"v?\d+\.\d+\.\d+(?:[-+][\w.]+)?$"
_COMMIT = r"[@#][0-9a-f]{40}\b"
_LOCAL = re.compile(r"[./~$<{\[%]|file:|[A-Z]:\\|[A-Z_]+$|[^:]*\.(?:whl|tgz|txt|tar\.gz)$")
_MOST_WORDS = 200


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


@dataclass(frozen=True)
class _Fetcher:
    command: str
    pinned: str
    valued: str
    """Options that take the next word."""
    naming: str = ""
    """Options whose value is the package."""
    installs: bool = False
    """Every operand is a package. A runner's later operands are the package's own arguments."""


_NPM = rf".@{_VERSION}|{_COMMIT}"
_PYPI = rf"(?:==|@)v?\d[\w.!+]*$|{_COMMIT}"
_PIP_OPTIONS = (
    "-r --requirement -c --constraint -i --index --index-url --extra-index-url -f --find-links -t --target -p --python "
    "--prefix --with --directory --env-file"
)
_DOCKER_OPTIONS = (
    "-e --env --env-file -v --volume --mount -p --publish --name --network --net -w --workdir -u --user --entrypoint "
    "--platform --pull -l --label -m --memory --cpus --add-host --cap-add --cap-drop --security-opt --restart --gpus "
    "--tmpfs --device -h --hostname --dns --shm-size"
)
_FETCHERS = (
    _Fetcher(r"npx|bunx|pnpx|(?:pnpm|yarn) dlx|npm exec|bun x", _NPM, "--registry --cache", "-p --package"),
    _Fetcher(r"(?:npm|pnpm|bun) (?:install|i|add)|yarn (?:global )?add", _NPM, "--registry --prefix", installs=True),
    _Fetcher(r"uvx|uv tool (?:run|install)|pipx (?:run|install)", _PYPI, _PIP_OPTIONS, "--from --spec"),
    _Fetcher(r"pip3? install", _PYPI, _PIP_OPTIONS, installs=True),
    _Fetcher(r"(?:docker|podman) (?:run|pull)", r"sha256:[0-9a-f]{64}$", _DOCKER_OPTIONS),
    _Fetcher(r"go (?:run|install)", rf"^[^@]*$|@{_VERSION}|{_COMMIT}", ""),
    _Fetcher(r"deno run", rf"^(?!npm:|jsr:|https?:)|.@{_VERSION}|@v?\d+\.\d+\.\d+/", "-c --config"),
)
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_PACKAGE = re.compile(r"[\w@][\w@./:+#=<>~^*,!\[\]-]*(?<![.,:])")
# A command starts a line, a quotation or a substitution, or follows another. "Use npx to…" is a sentence.
_STARTS_COMMAND = re.compile(
    r"""(?:^|[`"'(;&|:$>!]|\s-m|\buv|\bsudo|\bexec|\bRUN|\s--|\s/c|^\s*-|\bthen|=\S*)\s*$|/$"""
)


def unpinned_commands(content: str, level: Level) -> Iterator[Hit]:
    text = Text(content)
    for fetcher in _FETCHERS:
        start = fetcher.command.replace(" ", " +")
        for match, line in text.find(rf"(?i)\b({start})(?:\.cmd|\.exe)?[ \t]+((?:[^\n`;&|)\\]|\\\n)*)"):
            if _STARTS_COMMAND.search(text.before(match)):
                words = _WORD.findall(match[2][:4000].replace("\\\n", " "))[:_MOST_WORDS]
                packages = _packages(fetcher, [word.strip("\"'") for word in words])
                if loose := [it for it in packages if not _LOCAL.match(it) and not re.search(fetcher.pinned, it)]:
                    yield Hit("unpinned", level, " ".join([match[1], *loose]), line)


def _packages(fetcher: _Fetcher, words: list[str]) -> Iterator[str]:
    remaining, named = iter(words), False
    for word in remaining:
        option, equals, value = word.partition("=")
        if word in ("--no-install", "--no", "--offline", "--no-index"):
            return
        if option in fetcher.naming.split():
            named = True
            yield value if equals else next(remaining, ".")
        elif word in fetcher.valued.split():
            next(remaining, None)
        elif not word.startswith("-"):
            if named or re.match(r"\d?>", word) or not (_PACKAGE.fullmatch(word) or _LOCAL.match(word)):
                return
            yield word
            if not fetcher.installs:
                return
