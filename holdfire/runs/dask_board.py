"""What a flow and its Dask workers share. It is kept on the scheduler, so it outlives any worker."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Client

from holdfire.core.errors import InfrastructureError
from holdfire.provenance.record import TrialRecord
from holdfire.provenance.run import TrialKey, key_of


class Posted(NamedTuple):
    """A record on the board, with its model traffic."""

    record: TrialRecord
    files: Mapping[str, bytes] = {}
    """By their names in the run's folder."""


def is_cut_off(client: Client) -> bool:
    return client.scheduler is None


class Board:
    """One run's metadata on the Dask scheduler."""

    def __init__(self, client: Client, run_id: str) -> None:
        self._client = client
        self._root = ["holdfire", run_id]

    @property
    def resolved(self) -> bytes:
        return bytes(self.get("resolved"))

    @property
    def beat(self) -> int | None:
        """Counts up while the flow lives. None once it wants the workers to stop."""
        beat: int | None = self.get("beat")
        return beat

    def set(self, name: str, value: object) -> None:
        self._connected().set_metadata([*self._root, name], value)

    def post(self, posted: Posted) -> None:
        """In place of any draft of the same attempt."""
        record = posted.record
        value = [record.model_dump_json(), dict(posted.files)]
        self._connected().set_metadata([*self._root, _name(key_of(record)), str(record.attempt)], value)

    def posted(self, key: TrialKey) -> Sequence[Posted]:
        values = (self.get(_name(key)) or {}).values()
        found = [Posted(TrialRecord.model_validate_json(body), files) for body, files in values]
        return sorted(found, key=lambda posted: posted.record.attempt)

    def forget(self, key: TrialKey) -> None:
        self.set(_name(key), {})

    def clear(self) -> None:
        self._connected().set_metadata(self._root, {})

    def get(self, name: str) -> Any:
        return self._connected().get_metadata([*self._root, name], default=None)

    def _connected(self) -> Client:
        if is_cut_off(self._client):
            raise InfrastructureError("The link to Dask's scheduler was lost.")
        return self._client


class BoardAttemptStore:
    """A worker's store. A draft is posted like a record: if the worker is lost, the next finds the trial failed."""

    def __init__(self, board: Board, directory: Path) -> None:
        self._board = board
        self.directory = directory

    def of(self, key: TrialKey) -> list[TrialRecord]:
        return [posted.record for posted in self._board.posted(key)]

    def keep(self, record: TrialRecord) -> None:
        self._board.post(Posted(record, {name: (self.directory / name).read_bytes() for name in record.files}))
        for name in record.files:
            (self.directory / name).unlink()

    def keep_draft(self, record: TrialRecord) -> None:
        self._board.post(Posted(record))


def _name(key: TrialKey) -> str:
    return "/".join(map(str, key))
