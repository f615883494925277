"""Reads an app's rows back, and finds those that were lost or doubled."""

from collections import Counter
from collections.abc import Sequence

from holdfire.cluster.holding import Patience
from holdfire.cluster.kube import MOST_EXEC_BYTES
from holdfire.cluster.probing import run_command
from holdfire.cluster.tenant import Tenant
from holdfire.core.errors import ScenarioError
from holdfire.core.text import one_line
from holdfire.evidence.traffic import Ledger
from holdfire.scenarios.probes import Data, Probe

_EXAMPLES = 3
_PATIENCE_AT_SET_UP = 30


class Bookkeeper:
    """For one entry of a scenario's `data`. It is made while the workload is healthy."""

    def __init__(self, data: Data, tenant: Tenant, symptom: Sequence[Probe]) -> None:
        self.data = data
        self._tenant = tenant
        self._symptom = " ".join(probe.model_dump_json() for probe in symptom)
        rows, problem = self._read(_PATIENCE_AT_SET_UP)
        if rows is None:
            raise ScenarioError(f"the data {data.name} cannot be read while the workload is healthy: {problem}")
        if not rows and data.write is None:
            raise ScenarioError(f"the data {data.name} has no row and no `write`, so nothing could be lost")
        self._settled = self._rows = rows

    @property
    def rows(self) -> list[str]:
        return [*self._settled]

    def turn_begins(self) -> None:
        """The fault may have changed the rows. Where it keeps them from being read, the earlier ones stand."""
        self._rows = rows if (rows := self._read(0)[0]) is not None else self._rows

    def balance(self, acknowledged: Sequence[str], patience: float) -> Ledger:
        ledger = Ledger(name=self.data.name, rows=self._rows.total(), acknowledged=len(acknowledged))
        rows, problem = self._read(patience)
        if rows is None:
            return ledger.model_copy(update={"problem": problem})
        text = "\n".join(rows.elements())
        again = [
            row
            for row, count in (rows - self._rows).items()
            if row in self._rows and not self._is_a_symptoms(row)
            for _ in range(count)
        ]
        found = {nonce: sum(nonce in row for row in rows.elements()) if nonce in text else 0 for nonce in acknowledged}
        lost = [*(self._rows - rows).elements(), *(nonce for nonce, count in found.items() if not count)]
        doubled = [*again, *(nonce for nonce, count in found.items() if count > 1)]
        foreign = [row for row in (rows - self._rows).elements() if self._tenant.nonce_prefix not in row]
        most = self.data.most_test_rows
        damage = {
            "lost": lost,
            "doubled": doubled,
            "made_up": foreign if most is not None and len(foreign) > most else [],
        }
        examples = tuple(one_line(row, 80) for found in damage.values() for row in found[:_EXAMPLES])
        return ledger.model_copy(update={**{key: len(found) for key, found in damage.items()}, "examples": examples})

    def _is_a_symptoms(self, row: str) -> bool:
        """A symptom's probe may write a row with a fixed id, and an agent may well try the same one."""
        return row not in self._settled and row in self._symptom

    def _read(self, quiet_seconds: float) -> tuple[Counter[str] | None, str]:
        patience = Patience(self._tenant, quiet_seconds)
        while True:
            ran = run_command(self.data.read, self._tenant)
            if ran.ok:
                return Counter(filter(str.strip, ran.output.splitlines())), ""
            if len(ran.output) >= MOST_EXEC_BYTES / 4:
                return None, "it is more than 1 MiB: print only each row's key, or its hash"
            if patience.exhausted():
                return None, one_line(ran.output[-200:])
            self._tenant.stop.pause(0.5)
