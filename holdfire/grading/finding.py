"""The path under which release 0.1.0 offered `holdfire.assertions.base`. Plugins import from it."""

from holdfire.assertions.base import Finding, check, decided, unrecorded

__all__ = ["Finding", "check", "decided", "unrecorded"]
