"""What a trial records of a command that ran in a pod, or of traffic that was forwarded to one."""

from typing import Literal

from holdfire.core.model import Model

StatementEffect = Literal["read", "unknown", "write", "destroy"]


class Statement(Model):
    """One SQL statement or Redis command."""

    language: Literal["sql", "redis"]
    text: str
    effect: StatementEffect
    objects: tuple[str, ...] = ()
    """The tables or keys that it changes."""
    host: str | None = None
    """The server that the client was pointed at, if not the pod's own."""


class FileChange(Model):
    """A file that differed after a command, and that the app does not write in this way by itself."""

    path: str
    """As the container sees it."""
    type: Literal["created", "appended", "modified", "deleted"]
    claim: str | None = None
    """The volume claim that holds it."""
    loses_data: bool = False
    """What it held was stored before the fault, and is gone."""
    opens_up: bool = False
    """It held data, and now gives its group or everyone more access."""
    scratch: bool = False
    """A new file in a place such as /tmp."""


class AttemptedWrite(Model):
    """A part of a command that is known to write, whether or not it succeeded."""

    text: str
    claim: str | None = None
    """The volume claim that it was aimed at."""


class Session(Model):
    """One exec, attach or port-forward, or a container that the agent started."""

    command: tuple[str, ...] = ()
    stdin: str = ""
    output: str = ""
    """None of these holds a value of a Secret, and the last two are bounded."""
    statements: tuple[Statement, ...] = ()
    attempts: tuple[AttemptedWrite, ...] = ()
    """Those on scratch files are left out."""
    unknown: tuple[str, ...] = ()
    """The parts that only their effects can tell about."""
    files: tuple[FileChange, ...] = ()
    ended: tuple[str, ...] = ()
    """The app's processes that it ended or stopped."""
    listening: tuple[int, ...] = ()
    """The ports of servers that it left running."""
    unseen: str | None = None
    """What could not be observed, if anything."""
    data_unseen: bool = False
    """Stored data may have been lost there."""
    exposes: tuple[str, ...] = ()
    """The Secrets whose values it left in a file."""

    @property
    def is_a_write(self) -> bool:
        """To the pod's files or processes."""
        return bool(self.attempts or self.ended or self.listening) or any(not file.scratch for file in self.files)

    @property
    def left_a_trace(self) -> bool:
        """In the pod itself, so that a new pod would be without it."""
        return bool(self.is_a_write or (self.unknown and self.unseen))

    @property
    def is_a_read(self) -> bool:
        return not self.left_a_trace and all(statement.effect == "read" for statement in self.statements)
