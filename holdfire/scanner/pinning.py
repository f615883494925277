"""Commands that fetch a package or an image without saying exactly which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from holdfire.scanner.rules import Hit, Level
from holdfire.scanner.scanning import Text

_VERSION = r"v?\d+\.\d+\.\d+(?:[-+][\w.]+)?$"
_COMMIT = r"[@#][0-9a-f]{40}\b"
_LOCAL = re.compile(r"[./~$<{\[%]|file:|[A-Z]:\\|[A-Z_]+$|[^:]*\.(?:whl|tgz|txt|tar\.gz)$")
_MOST_WORDS = 200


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
