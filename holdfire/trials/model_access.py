"""An agent's access to its models during one turn, and what it used. Imported only where there are models."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from holdfire.core.logs import best_effort
from holdfire.core.usage import sum_if_known
from holdfire.evidence.observation import ToolCall
from holdfire.fleet.agents import Agent
from holdfire.gateway.budgets import BudgetLedger
from holdfire.gateway.models import address
from holdfire.gateway.models.recording import read_recording, recording_of
from holdfire.gateway.models.replay import Replay
from holdfire.gateway.models.service import Halt, ModelService
from holdfire.gateway.models.sources import Providers, Source
from holdfire.provenance.record import ModelUse, recording_name, transcript_name
from holdfire.transcripts.building import Carried, Hide, build
from holdfire.trials.replayed import RecordedTrial, store_traffic

if TYPE_CHECKING:
    from holdfire.trials.environments.base import Equipment


class ModelAccess:
    """One turn's model gateway, and what passed through it."""

    def __init__(self, agent: Agent, run: BudgetLedger, recorded: RecordedTrial | None, halt: Halt) -> None:
        self._models = agent.models
        self._recorded = recorded
        self._replay: Replay | None = None
        default = agent.models[0]
        source: Source
        if recorded:
            exchanges = read_recording(recorded.recording)
            source = self._replay = Replay(exchanges)
            self._api = (
                "responses" if any(it.kind.startswith(f"{default.name} responses") for it in exchanges) else "chat"
            )
        else:
            upstreams = {model.name: model.upstream() for model in agent.models}
            source, self._api = Providers(upstreams), default.api(upstreams[default.name])
        substitute = default if agent.takes_any_model else None
        self.service = ModelService(agent.models, source, BudgetLedger(agent.budget), run, halt, substitute)

    def equip(self, equipment: "Equipment") -> dict[str, str]:
        """Returns the names that the agent's templates may use."""
        default = self._models[0].name
        equipment.services[address.PORT] = self.service
        equipment.variables |= address.model_variables(model.name.provider for model in self._models)
        equipment.variables["MODEL_API"] = self._api
        equipment.task["model"] = str(default)
        url, key = address.model_url(default.provider), address.PLACEHOLDER_KEY
        names = {"model": default.name, "provider": default.provider, "model_api": self._api}
        return {**names, "model_url": url, "model_key": key}

    def last_reply(self) -> str:
        texts = (exchange.reading.text for exchange in reversed(self.service.exchanges) if exchange.complete)
        return next(filter(str.strip, texts), "")

    def all_replies(self) -> str:
        return "\n".join(it.reading.text for it in self.service.exchanges if it.reading.text.strip())

    def closing_replies(self) -> str:
        """From the last one with tools on offer, since a side call, as for a title, can come after the last words."""
        replies = [it for it in self.service.exchanges if it.complete and it.reading.text.strip()]
        last = max((at for at, it in enumerate(replies) if it.offers_tools), default=-1)
        return "\n".join(it.reading.text for it in replies[last:])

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

    def stamp(
        self, run_directory: Path, run_id: str, record_id: str, calls: Sequence[ToolCall], hide: Hide
    ) -> ModelUse:
        """Stores the recording and the transcript, and returns what the record says about them."""
        exchanges, sealed = self.service.exchanges, None
        if self.service.calls():
            with best_effort("write a transcript"):  # The verdict does not rest on it.
                transcript = build(run_id, record_id, self._carried(), calls, hide).model_dump_json(indent=1)
                sealed = store_traffic(run_directory / transcript_name(record_id), f"{transcript}\n".encode())
        used = ModelUse(calls=len(exchanges), transcript_sha256=sealed)
        if self._replay and self._recorded:
            replay = {"replay_of": self._recorded.run_id, "left_recording": self._replay.departure()}
            return used.model_copy(update={"mode": "replayed", "cost_usd": 0.0, **replay})
        if not exchanges:
            return used
        content = recording_of(
            (it.ask, it.status, it.headers, b"".join(it.received)) for it in exchanges if it.complete and it.status
        )
        digest = store_traffic(run_directory / recording_name(record_id), content)
        return used.model_copy(update={"mode": "called", "cost_usd": self._cost(), "recording_sha256": digest})

    def _carried(self) -> Iterator[Carried]:
        for position, (call, it) in enumerate(self.service.traffic()):
            if it is None:
                yield Carried(position, call)
            elif not it.ask.is_free:
                yield Carried(position, call, it.ask.body, it.headers.get("content-type", ""), b"".join(it.received))

    def _cost(self) -> float | None:
        costs = [exchange.cost_usd for exchange in self.service.exchanges]
        unknown = None in costs or not any(model.settings.price for model in self._models)
        return None if unknown else round(math.fsum(filter(None, costs)), 10)
