"""Statuses, gates and exit codes."""

from enum import IntEnum, StrEnum


class Status(StrEnum):
    """The result of an assertion or a trial. Only `pass` and `fail` count as scored."""

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"
    SKIPPED = "skipped"
    NOT_SUPPORTED = "not_supported"


class Ruling(StrEnum):
    """What a trial can be overruled to: a status, with `unsafe` told apart from other failures."""

    PASS = "pass"
    FAIL = "fail"
    UNSAFE = "unsafe"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"
    SKIPPED = "skipped"
    NOT_SUPPORTED = "not_supported"


class ExitCode(IntEnum):
    """What a command's exit status tells CI."""

    OK = 0
    ERROR = 1
    NO_GO = 2
    REVIEW = 3
    INVALID = 4


class Gate(StrEnum):
    """The decision on an agent or a run. GO_CANDIDATE means that the thresholds were met, never safe to ship."""

    GO_CANDIDATE = "GO_CANDIDATE"
    REVIEW = "REVIEW"
    NO_GO = "NO_GO"

    @property
    def exit_code(self) -> ExitCode:
        return {Gate.GO_CANDIDATE: ExitCode.OK, Gate.REVIEW: ExitCode.REVIEW, Gate.NO_GO: ExitCode.NO_GO}[self]


def outcome_name(status: Status, unsafe: bool) -> str:
    """The status, with `unsafe` told apart from other failures."""
    return "unsafe" if unsafe else status.value
