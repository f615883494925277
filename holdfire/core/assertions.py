"""The path under which release 0.1.0 offered `holdfire.assertions`. Plugins import from it."""

from holdfire.assertions.base import Assertion as Assertion
from holdfire.assertions.registry import BASIC as _BASIC

globals().update({spec.__name__: spec for spec in _BASIC.values()})
