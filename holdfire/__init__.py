"""Holdfire evaluates agents that operate infrastructure, and rewards knowing when not to act.

The public names are imported on first use, because every command imports this file. Type checkers and editors find
them in `__init__.pyi`.
"""

from importlib import import_module

__version__ = "0.2.0"

_MODULES = {
    "evaluate": "api.public",
    "grade": "api.public",
    "regrade": "api.public",
    "load_run": "api.public",
    "compare": "api.public",
    "Result": "api.public",
    "Budget": "core.usage",
    "Comparison": "grading.compare",
    "Gap": "grading.gap",
    "Gate": "core.status",
    "Label": "provenance.labels",
    "Report": "grading.report",
    "Status": "core.status",
    "HoldfireError": "core.errors",
    "InvalidInputError": "core.errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
