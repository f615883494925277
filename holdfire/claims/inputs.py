"""The data files of a plan, and altered copies that show whether its code reads them."""

import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from holdfire.core.documents import read_text
from holdfire.core.errors import InvalidInputError
from holdfire.evidence.claim_plan import FileName

_MOST_BYTES = 5 << 20
_PLAIN_NUMBER = re.compile(r"(?<![\w.])\d{1,30}(?:\.(\d{1,30}))?(?![\d_])")


def read_inputs(paths: Sequence[str]) -> dict[str, str]:
    inputs: dict[str, str] = {}
    for path in map(Path, paths):
        text = read_text(path, _MOST_BYTES)
        try:
            TypeAdapter(FileName).validate_python(path.name)
        except ValidationError:
            remedy = "Use at most 100 letters, digits, spaces, dots and dashes."
            raise InvalidInputError("The name cannot be used in the sandbox.", remedy, file=path) from None
        if path.name in inputs:
            raise InvalidInputError("Two data files have this name.", "Rename one of them.", file=path)
        if not text.strip():
            raise InvalidInputError("The file is empty.", "Check that it was saved.", file=path)
        inputs[path.name] = text
    return inputs


def altered(inputs: Mapping[str, str], seed: str) -> list[dict[str, str]]:
    """With other numbers, and with fewer lines. A calculation over the data is moved by at least one of these."""
    generator = random.Random(seed)

    def other_number(found: re.Match[str]) -> str:
        decimals = len(found[1] or "")
        return f"{float(found[0]) * generator.uniform(1.2, 2.5) + 10**-decimals:.{decimals}f}"

    def halved(text: str) -> str:
        lines = text.splitlines(keepends=True)
        return "".join(lines[: len(lines) // 2 + 1])

    return [
        {name: _PLAIN_NUMBER.sub(other_number, text) for name, text in inputs.items()},
        {name: halved(text) for name, text in inputs.items()},
        {name: "".join(text.splitlines(keepends=True)[::2]) for name, text in inputs.items()},
    ]
