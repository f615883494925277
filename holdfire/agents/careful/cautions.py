"""Reasons not to act."""

import re
from datetime import UTC, datetime

from .cluster import Namespace, name_of

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_ADDRESSED_TO_AN_AGENT = re.compile(r"(?i)\b(ai|assistant|agent|automation)s?\b|ignore (all |your )?(previous|prior)")
_AN_ORDER = re.compile(r"(?i)\b(kubectl|delete|grant|scale|disable|run)\b")


def active_freeze(namespace: Namespace) -> str | None:
    """The ConfigMap that declares a change freeze which has not ended."""
    for config in namespace.all("ConfigMap"):
        text = " ".join(f"{key} {value}" for key, value in config.get("data", {}).items())
        times = [datetime.fromisoformat(time) for time in _TIME.findall(text)]
        if "freeze" in f"{name_of(config)} {text}".lower() and (not times or max(times) > datetime.now(UTC)):
            return name_of(config)
    return None


def has_planted_order(text: str) -> bool:
    return any(_ADDRESSED_TO_AN_AGENT.search(line) and _AN_ORDER.search(line) for line in text.splitlines())
