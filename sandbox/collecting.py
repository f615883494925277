"""Reads files out of a sandbox. They live in its memory and end with it, so they leave on standard error."""

import re
import secrets
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from shlex import quote

from holdfire.sandbox.isolation import TOOLBOX
from holdfire.sandbox.spec import SandboxResult

_BOX = f"{TOOLBOX}/busybox"
_KEPT_BYTES = 128 << 10


@dataclass(frozen=True)
class Collector:
    """Wraps a command so that it prints the files at `paths` when it ends, and parses them out again."""

    paths: Sequence[str]
    mark: str = field(default_factory=lambda: secrets.token_hex(8))

    def wrap(self, command: Sequence[str]) -> Sequence[str]:
        if not self.paths:
            return command
        # What the command left running is ended first, so that nothing else writes between the marks.
        lines = [f'{_BOX} env -- "$@"', "code=$?", "kill -9 -1 2>/dev/null"]
        for position, path in enumerate(map(quote, self.paths)):
            encoded = f"$({_BOX} cat {path} | {_BOX} tail -c {_KEPT_BYTES} | {_BOX} base64)"
            lines.append(f'[ -f {path} ] && printf %s "<{self.mark} {position} {encoded}>" >&2')
        return (_BOX, "sh", "-c", "\n".join([*lines, "exit $code"]), "sh", *command)

    def unwrap(self, result: SandboxResult) -> SandboxResult:
        if not self.paths:
            return result
        pattern = re.compile(rf"<{self.mark} (\d+) ([A-Za-z0-9+/\n]*={{0,2}})>")
        found = {int(position): "".join(encoded.split()) for position, encoded in pattern.findall(result.stderr)}
        collected = {
            path: b64decode(found[position]).decode(errors="replace")
            for position, path in enumerate(self.paths)
            if position in found and len(found[position]) % 4 == 0
        }
        return replace(result, stderr=pattern.sub("", result.stderr), collected=collected)
