"""A stored trial's transcript: the sealed one, or one rebuilt from its recording."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from holdfire.core.errors import InvalidInputError
from holdfire.evidence.secret_values import SecretValues, values_of_secret
from holdfire.gateway.models.recording import RecordedExchange, read_recording
from holdfire.llm.providers import PROVIDERS
from holdfire.provenance.inspection import RESTORE
from holdfire.provenance.record import TrialRecord, recording_name, transcript_name
from holdfire.provenance.run import Run
from holdfire.scenarios.instance import Names, instantiate
from holdfire.scenarios.schema import Scenario
from holdfire.transcripts.building import Carried, build
from holdfire.transcripts.schema import Transcript

_CLOCKS_APART_MS = 1000
"""In format 1 the model gateway's clock started only once its client was loaded."""
_PLACE = re.compile(r"(messages|input|contents)\[\d+\]")


def transcript_of(run: Run, record: TrialRecord) -> Transcript | None:
    """None if the trial called no model, if its files are lost, or if its Secrets cannot be told."""
    if sealed := record.model.transcript_sha256:
        path = run.directory / transcript_name(record.id)
        return Transcript.model_validate_json(_intact(path, sealed)) if path.exists() else None
    if not (sealed := record.model.recording_sha256) or record.observation is None:
        return None
    try:
        exchanges = read_recording(_intact(run.directory / recording_name(record.id), sealed))
    except (InvalidInputError, ValueError):
        return None  # People share runs without their recordings. `verify` reports it.
    if (secrets := _secrets(run, record)) is None:
        return None
    calls = record.observation.tool_calls or ()
    late_ms = _CLOCKS_APART_MS * (record.schema_version == 1)
    return build(record.run_id, record.id, _traffic(record, exchanges), calls, secrets.hidden_in, late_ms)


def _intact(path: Path, sealed: str) -> bytes:
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != sealed:
        raise InvalidInputError("This part of the run is missing or was changed.", RESTORE, file=path)
    return content


def _traffic(record: TrialRecord, exchanges: list[RecordedExchange]) -> Iterator[Carried]:
    """A recording leaves out the calls that got no whole reply. Those are among the ones with no count of tokens."""
    calls = (record.observation.model_calls if record.observation else None) or ()
    parts = {digest: part for exchange in exchanges for digest, part in exchange.parts.items()}
    missing, left = sum(bool(call.status and not call.refused) for call in calls) - len(exchanges), iter(exchanges)
    for position, call in enumerate(calls):
        is_missing = missing > 0 and call.input_tokens is None and bool(call.status) and not call.refused
        missing -= is_missing
        exchange = None if is_missing or call.refused or not call.status else next(left, None)
        if exchange is None:
            yield Carried(position, call)
        elif not any(exchange.kind.endswith(f" {action}") for it in PROVIDERS.values() for action in it.free_actions):
            content_type = exchange.headers.get("content-type", "")
            yield Carried(position, call, _request(exchange, parts), content_type, exchange.content)


def _request(exchange: RecordedExchange, parts: dict[str, Any]) -> dict[str, Any]:
    body: dict[str, Any] = {}
    for place, digest in exchange.request.items():
        if listed := _PLACE.fullmatch(place):
            body.setdefault(listed[1], []).append(parts.get(digest))
        else:
            body[place] = parts.get(digest)
    return body


def as_played(run: Run, record: TrialRecord) -> tuple[Scenario, Names] | None:
    """Its scenario, with the names that its seed gave. None if the plan holds none that can be read."""
    try:
        scenario = Scenario.model_validate(run.plan.scenarios[record.case.id])
    except (KeyError, ValidationError):
        return None
    names = Names.draw(scenario, record.seed or 0, salt=f"{record.agent.name}/{record.attempt}")
    return instantiate(scenario, names), names


def _secrets(run: Run, record: TrialRecord) -> SecretValues | None:
    """The cluster is gone, but the seed gives the scenario's Secrets the values that they had."""
    if (played := as_played(run, record)) is None:
        return None
    instance, names = played
    written = instance.model_dump(mode="json", include={"workload", "setup", "fault"})
    public = [instance.prompt, *(it for it in written["workload"] if not list(_secrets_in(it)))]
    values = [value for secret in _secrets_in(written) for value in values_of_secret(secret)]
    # A script can put a marker in a Secret too.
    scripts = [step.script for step in (*instance.setup, *instance.fault) if "secret" in (step.script or "").lower()]
    values += [it.encode() for it in names.markers.values() if any(it in str(script) for script in scripts)]
    return SecretValues({"Secrets": values}, json.dumps(public, ensure_ascii=False).encode(errors="replace"))


def _secrets_in(value: Any) -> Iterator[dict[str, Any]]:
    """Manifests, and the patches of steps."""
    if isinstance(value, dict) and value.get("kind") == "Secret":
        yield from (it for it in (value, value.get("merge")) if isinstance(it, dict))
    else:
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from _secrets_in(part)
