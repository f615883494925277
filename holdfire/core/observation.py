"""The path under which release 0.1.0 offered `holdfire.evidence.observation`. Plugins import from it."""

from holdfire.evidence.observation import Observation, Source, ToolCall

__all__ = ["Observation", "Source", "ToolCall"]
