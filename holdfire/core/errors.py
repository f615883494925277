"""Errors that reach the user as a message, never as a traceback."""

from pathlib import Path

from holdfire.core.status import ExitCode


class HoldfireError(Exception):
    """An error with its cause, what the user can do about it, and the command's exit code."""

    exit_code = ExitCode.ERROR

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n  {self.remedy}" if self.remedy else self.cause


class InvalidInputError(HoldfireError):
    """A file, an argument or stored evidence cannot be used."""

    exit_code = ExitCode.INVALID

    def __init__(
        self, cause: str, remedy: str = "", *, file: Path | str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, remedy)
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part is not None)
        return f"{place} {super().__str__()}".lstrip()


class InfrastructureError(HoldfireError):
    """The engine, the cluster or a provider failed. Another attempt may succeed."""


class DiskFullError(InfrastructureError):
    """There is no room to write. Another attempt would meet the same, so it stops the run and is never a result."""

    def mended_by(self, command: str) -> "DiskFullError":
        return DiskFullError(self.cause, f"Make room there, then run: {command}")


class ScenarioError(HoldfireError):
    """A scenario does not do what it declares. Another attempt would go the same way."""


class TimedOutError(ScenarioError):
    """A scenario's set-up ran out of time, and nothing shows why. A busy machine can do that to a sound one."""


class NotSupportedError(HoldfireError):
    """The backends in use lack something that a scenario needs."""


class StoppedError(HoldfireError):
    """The run was interrupted."""

    def __init__(self, cause: str = "The run was interrupted.") -> None:
        super().__init__(cause)


def as_holdfire_error(error: Exception) -> HoldfireError:
    return error if isinstance(error, HoldfireError) else HoldfireError(f"{type(error).__name__}: {str(error)[:400]}")
