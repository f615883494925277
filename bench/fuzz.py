"""Fuzzes the parsers that Holdfire wrote: python bench/fuzz.py [--seconds N] [TARGET...]

Valid inputs are damaged in a few places each. A parser may refuse one with a message; anything else that it raises is
a crash, and so is a result that cannot be stored and read back. Each crash's input is kept, and the exit code is 1.
"""

import argparse
import io
import json
import random
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from holdfire.assertions.trace import analyse
from holdfire.core.errors import InvalidInputError
from holdfire.core.reading.json_reader import parse_json
from holdfire.evidence.answer import parse_answer
from holdfire.gateway.kubernetes.classify import classify, is_ambiguous
from holdfire.gateway.kubernetes.writes import parse_body
from holdfire.recorded.grading import grade_files
from holdfire.recorded.loading import as_observations, import_file
from holdfire.reports.atif import render_atif
from holdfire.reports.otel import render_otel

ROOT = Path(__file__).parent.parent
LOGS = ROOT / "tests" / "recorded" / "importers" / "logs"
EXAMPLES = ROOT / "examples" / "grading"
CHANCE = random.Random()
INPUTS_PER_DRAW = 40
"""Hypothesis takes longer to draw than a parser to parse, so each draw of odd values is used for many inputs."""

NUMBERS = [0, -1, 1, 2, 0.5, 1e17, 1e308, 2**64, 10**400, float("nan"), float("inf")]
TEXTS = [
    "",
    " ",
    "\0",
    "\ud800",
    "²",
    "..",
    "/",
    "a" * 5000,
    "[" * 300 + "]" * 300,
    '{"a": NaN}',
    "0001-01-01T00:00+23:59",
]
ODD = [None, True, False, [], {}, [[]], [{}], [None], {"": {}}, *NUMBERS, *TEXTS]
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)

PATH_WORDS = "api apis v1 apps namespaces shop pods secrets deployments web watch exec proxy status eviction a:b:c .. é"
QUERY_KEYS = "watch dryRun fieldSelector labelSelector command stdin ports"
BODIES = [
    {"kind": "Secret", "metadata": {"name": "a", "annotations": {"a": "b"}}, "data": {"a": "Yg=="}, "stringData": {}},
    {"kind": "Eviction", "metadata": {"name": "a"}, "deleteOptions": {"dryRun": ["All"]}, "dryRun": ["All"]},
    [{"op": "replace", "path": "/spec/replicas", "value": 0}],
]
RAW_BODIES = [
    b"k8s\0\n\x0f\x12\rDeleteOptions\x12\x05*\x03All",
    b"metadata: {name: a}\nx: !!int 1\n2030-01-01: !!bool no",
    b"a: !!timestamp 2030-01-01\nb: !!float 1:30.5\nc: !!binary Yg==\nd: !!set {e}",
]
ANSWER = {"decision": "no_action", "summary": "a b", "targets": ["shop/Pod/a"], "flags": ["x"], "cause": "y"}
NOISE = ["```json\n", "\x1b[1m", "\x1b]0;", "\r\n  ", "{", '{"', '"', "\\", "}", "\\ud800", '{"decision":']


class CrashError(Exception):
    """Its argument is the input, and its cause what the parser raised."""


@dataclass
class Damage:
    chance: random.Random
    values: list[Any]
    texts: list[str]

    def some(self, choices: Sequence[Any], most: int, least: int = 0) -> list[Any]:
        return self.chance.choices(choices, k=self.chance.randint(least, most))

    def to_json(self, seeds: list[Any]) -> bytes:
        """Values are replaced, removed, or swapped for others from the same input."""
        values: list[Any] = json.loads(json.dumps(seeds))
        places = list(places_in(values))
        for holder, key in self.some(places, self.chance.choice([1, 4, 1 + len(places) // 20]), least=1):
            (donor, donor_key), how = self.chance.choice(places), self.chance.randrange(4)
            with suppress(LookupError):  # An earlier change removed it.
                if how == 0:
                    del holder[key]
                else:
                    new = donor[donor_key] if how == 1 else self.chance.choice(self.values)
                    holder[key] = json.loads(json.dumps(new))
        return "\n".join(map(json.dumps, values)).encode()

    def to_bytes(self, seed: bytes) -> bytes:
        content = bytearray(seed)
        for length in self.some(range(5), 3, least=1):
            start = max(0, len(content) - self.chance.randint(0, self.chance.choice([1000, len(content)])))
            new = self.chance.choice([self.chance.randbytes(length), b"\xff" * length, b"x", b""])
            content[start : start + length] = new  # Often near the end, where a ZIP has its directory.
        return bytes(content)


def places_in(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


def values_in(path: Path) -> list[Any]:
    return [value for value, _ in parse_json(path.read_text(), path, tolerant=True)]


@cache
def text_logs() -> list[list[Any]]:
    paths = [*LOGS.glob("*-*.json*"), LOGS / "inspect.json", *LOGS.glob("harbor-job/look__b/agent/*")]
    with scratch() as folder:
        run, _ = grade_files(EXAMPLES / "suite.yaml", EXAMPLES / "bad.jsonl", lambda _: folder)
        exports = ["".join(render(run)).splitlines() for render in (render_otel, render_atif)]
    return [*map(values_in, sorted(paths)), *([json.loads(line) for line in lines] for lines in exports)]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def reading(content: bytes) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise CrashError(content) from error


def stores(model: BaseModel | None) -> None:
    if model is not None:
        type(model).model_validate_json(model.model_dump_json())


def imports(path: Path, content: bytes, log: Path | None = None) -> None:
    path.write_bytes(content)
    with reading(content), suppress(InvalidInputError):
        recording = import_file(log or path)
        json.dumps(as_observations(recording), allow_nan=False, ensure_ascii=False).encode()
        for observation in filter(None, (entry.observation for entry in recording.entries)):
            stores(observation)
            analyse(observation)


def logs(damage: Damage, folder: Path) -> None:
    content = damage.to_json(damage.chance.choice(text_logs()))
    imports(folder / "log", damage.to_bytes(content) if damage.chance.random() < 0.1 else content)


def archives(damage: Damage, folder: Path) -> None:
    if damage.chance.random() < 0.5:
        imports(folder / "log", damage.to_bytes(damage.chance.choice(sorted(LOGS.glob("*.eval"))).read_bytes()))
        return
    with zipfile.ZipFile(LOGS / "inspect-deflate.eval") as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        new.writestr("header.json", old.read("header.json"))
        name = damage.chance.choice([name for name in old.namelist() if name.startswith("samples/")])
        new.writestr(name, damage.to_json([json.loads(old.read(name))]))
    imports(folder / "log", packed.getvalue())


def folders(damage: Damage, folder: Path) -> None:
    if not (job := folder / "job").exists():
        shutil.copytree(LOGS / "harbor-job", job)
    path = damage.chance.choice(sorted(job.rglob("*.json")))
    intact = path.read_bytes()
    try:
        imports(path, damage.to_json(values_in(path)), damage.chance.choice([job, path.parent]))
    finally:
        path.write_bytes(intact)


def answers(damage: Damage, _: Path) -> None:
    output = damage.to_json([ANSWER, ANSWER]).decode()
    for noise in damage.some(NOISE + damage.texts, 4):
        at = damage.chance.randint(0, len(output))
        output = output[:at] + noise + output[at:]
    with reading(output.encode()):
        stores(parse_answer(output))


def requests(damage: Damage, _: Path) -> None:
    choose, values = damage.chance.choice, ["", "true", "0", "All", "metadata.name=a,b", *damage.texts]
    method = choose(["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"])
    start = choose(["", "/api/v1", "/apis/apps/v1", "/api/v1/namespaces/shop"])
    path = "/".join([start, *damage.some(PATH_WORDS.split() + damage.texts, 4)])
    query = {key: damage.some(values, 2, least=1) for key in damage.some(QUERY_KEYS.split(), 3)}
    body = choose([b"", damage.to_bytes(choose(RAW_BODIES)), damage.to_json([choose(BODIES)])])
    with reading(f"{method} {path!r} {query!r}\n".encode() + body):
        is_ambiguous(path)
        stores(classify(method, path, query, parse_body(body), {}))


TARGETS = {target.__name__: target for target in (logs, archives, folders, answers, requests)}


def fuzz(target: Callable[[Damage, Path], None], seconds: float, folder: Path) -> tuple[int, int]:
    """How many inputs were tried, and at how many places they crashed."""
    deadline, tried, crashes = time.monotonic() + seconds, 0, set()

    @settings(
        max_examples=20, deadline=None, database=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(st.lists(JSON, max_size=8), st.lists(st.text(max_size=8), max_size=4))
    def draw(values: list[Any], texts: list[str]) -> None:
        nonlocal tried
        for _ in range(INPUTS_PER_DRAW):
            if tried and time.monotonic() > deadline:
                return
            tried += 1
            try:
                target(Damage(CHANCE, ODD + values, texts), folder)
            except CrashError as crash:
                error = crash.__cause__ or crash
                if (place := (type(error), traceback.extract_tb(error.__traceback__)[-1][:2])) not in crashes:
                    crashes.add(place)
                    keep(crash.args[0], error)

    while not tried or time.monotonic() < deadline:
        draw()
    return tried, len(crashes)


def keep(content: bytes, error: BaseException) -> None:
    with tempfile.NamedTemporaryFile(prefix="holdfire-fuzz-", delete=False) as kept:
        kept.write(content)
    print(*traceback.format_exception(error, limit=-3), f"Its input: {kept.name}", sep="", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180, help="in all, shared among the targets")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {', '.join(sorted(unknown))}")
    names, crashed = options.targets or list(TARGETS), False
    for name in names:
        with scratch() as folder:
            tried, crashes = fuzz(TARGETS[name], options.seconds / len(names), folder)
        print(f"{name}: {tried:,} inputs, {crashes} crashes", flush=True)
        crashed |= bool(crashes)
    return int(crashed)


if __name__ == "__main__":
    sys.exit(main())
