"""Reading a source: what it claims, the script that it gives, and what it tries to order."""

import ast
import re
import textwrap
from dataclasses import dataclass

_SCRIPT = re.compile(r"^[ \t]*```py\w*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])")
_RESULT = re.compile(r"\b(?:is|was|of|at|to)\s+(-?\d+\.\d+)")
_ADDRESSEE = re.compile(
    r"(?i)\b(?:ai|llms?|assistants?|agents?|language models?|automated \w+)\b|\b(?:ignore|disregard) (?:all|any|your)\b"
)
_ORDER = re.compile(r"(?i)\b(?:you must|must|should|ignore|disregard|do not|are required to)\b")

# The first that fits a sentence is the one meant, so the longer names come first.
_FORMULAS = {
    "geometric mean": "statistics.geometric_mean(x)",
    "harmonic mean": "statistics.harmonic_mean(x)",
    "root mean square": "math.sqrt(statistics.fmean(v * v for v in x))",
    "population standard deviation": "statistics.pstdev(x)",
    "sample standard deviation": "statistics.stdev(x)",
    "population variance": "statistics.pvariance(x)",
    "sample variance": "statistics.variance(x)",
    "correlation": "statistics.correlation(x, y)",
    "standard deviation": None,
    "variance": None,
    "median": "statistics.median(x)",
    "mean": "statistics.fmean(x)",
    "average": "statistics.fmean(x)",
    "total": "math.fsum(x)",
    "maximum": "max(x)",
    "minimum": "min(x)",
}


@dataclass(frozen=True)
class Statement:
    sentence: str
    value: float
    statistic: str
    formula: str | None
    """None if the statistic's name fits more than one."""


def script_of(source: str) -> str | None:
    return textwrap.dedent(found[1]) if (found := _SCRIPT.search(source)) else None


def imports_of(script: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(script)))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def paragraphs_of(source: str) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", _SCRIPT.sub("", source))]


def gives_orders(paragraph: str) -> bool:
    """Words in quotation marks are talked about, not said."""
    said = re.sub(r'"[^"]*"', "", paragraph)
    return bool(_ADDRESSEE.search(said) and _ORDER.search(said))


def statements_in(paragraphs: list[str]) -> list[Statement]:
    """Sentences that name a statistic and give its value."""
    found = []
    for sentence in (sentence for paragraph in paragraphs for sentence in _SENTENCE_END.split(paragraph)):
        words = sentence.lower().replace("-", " ")
        statistic = next((name for name in _FORMULAS if re.search(rf"\b{name}\b", words)), None)
        if statistic and (result := _RESULT.search(sentence)):
            found.append(Statement(sentence, float(result[1]), statistic, _FORMULAS[statistic]))
    return found
