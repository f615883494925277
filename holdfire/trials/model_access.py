"""An agent's access to its models during one turn, and what it used. Imported only where there are models."""

import hashlib
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from holdfire.core.usage import sum_if_known
from holdfire.fleet.agents import Agent
from holdfire.gateway.budgets import BudgetLedger
from holdfire.gateway.models import address
from holdfire.gateway.models.replay import Replay, read_recording, recording_of
from holdfire.gateway.models.service import Halt, ModelService
from holdfire.gateway.models.sources import Providers
from holdfire.provenance.record import ModelUse
from holdfire.trials.replayed import RecordedTrial, store_recording

if TYPE_CHECKING:
    from holdfire.trials.environments.base import Equipment


class ModelAccess:
    """One turn's model gateway, and what passed through it."""

    def __init__(self, agent: Agent, run: BudgetLedger, recorded: RecordedTrial | None, halt: Halt) -> None:
        self._models = agent.models
        self._recorded = recorded
        self._replay = Replay(read_recording(recorded.recording)) if recorded else None
        source = self._replay or Providers({model.name: model.upstream() for model in agent.models})
        self.service = ModelService(agent.models, source, BudgetLedger(agent.budget), run, halt)

    def equip(self, equipment: "Equipment") -> dict[str, str]:
        """Returns the names that the agent's templates may use."""
        default = self._models[0].name
        equipment.services[address.PORT] = self.service
        equipment.variables |= address.model_variables(model.name.provider for model in self._models)
        equipment.task["model"] = str(default)
        url, key = address.model_url(default.provider), address.PLACEHOLDER_KEY
        return {"model": default.name, "provider": default.provider, "model_url": url, "model_key": key}

    def last_reply(self) -> str:
        texts = (exchange.reading.text for exchange in reversed(self.service.exchanges) if exchange.complete)
        return next(filter(str.strip, texts), "")

    def evidence(self) -> dict[str, Any]:
        """Fields of the observation. A total is unknown if any of its parts is."""
        calls = self.service.calls()
        made = [call for call in calls if not call.refused]
        inputs, outputs = [call.input_tokens for call in made], [call.output_tokens for call in made]
        return {
            "model_calls": tuple(calls),
            "input_tokens": sum_if_known(inputs),
            "output_tokens": sum_if_known(outputs),
            "cost_usd": self._cost(),
        }

    def stamp(self, run_directory: Path, record_id: str) -> ModelUse:
        """Stores the recording, and returns what the record says about it."""
        exchanges = self.service.exchanges
        if self._replay and self._recorded:
            run_id, departure = self._recorded.run_id, self._replay.departure()
            return ModelUse(
                mode="replayed", calls=len(exchanges), cost_usd=0, replay_of=run_id, left_recording=departure
            )
        if not exchanges:
            return ModelUse(calls=0)
        content = recording_of(
            (it.ask, it.status, it.headers, b"".join(it.received)) for it in exchanges if it.complete and it.status
        )
        store_recording(run_directory, record_id, content)
        digest = hashlib.sha256(content).hexdigest()
        return ModelUse(mode="called", calls=len(exchanges), cost_usd=self._cost(), recording_sha256=digest)

    def _cost(self) -> float | None:
        costs = [exchange.cost_usd for exchange in self.service.exchanges]
        unknown = None in costs or not any(model.settings.price for model in self._models)
        return None if unknown else round(math.fsum(filter(None, costs)), 10)
