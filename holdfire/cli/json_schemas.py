"""JSON Schemas of the files that users write or read, generated from the models."""

from typing import Any

from pydantic import BaseModel, JsonValue
from pydantic.json_schema import JsonSchemaMode

from holdfire.core.model import Model
from holdfire.evidence.failure import Failure
from holdfire.evidence.observation import Holes, Observation, Source, ToolCall
from holdfire.fleet.schema import Fleet
from holdfire.grading.calibration import Calibration, LabelledSet
from holdfire.grading.compare import Comparison
from holdfire.grading.gap import Gap
from holdfire.grading.policy import Policy, UserFile
from holdfire.grading.report import GateDecision, Report
from holdfire.grading.verify import Verification
from holdfire.nightly.account import Night
from holdfire.provenance.exports import ExportManifest
from holdfire.provenance.labels import Label, Sha256
from holdfire.provenance.overrules import Overrule
from holdfire.provenance.record import RunPlan, TrialRecord
from holdfire.provenance.reproduction import SealedReproduction
from holdfire.provenance.run import Manifest
from holdfire.recorded.audit.known_answers import Audit
from holdfire.recorded.recording import ModelMode
from holdfire.recorded.suite import Suite
from holdfire.recorded.traces import TraceReport
from holdfire.reports.export import Exported
from holdfire.runs.overruling import Overruled
from holdfire.scanner.review import PluginReview
from holdfire.scenarios.schema import App, Scenario
from holdfire.transcripts.schema import Transcript


class RecordedObservation(Observation):
    """One line of a JSON Lines file of observations."""

    id: str
    agent: str | None = None
    repeat: int | None = None
    provenance: Label | None = None
    tool_calls: tuple[str | ToolCall, ...] | None = None  # type: ignore[assignment]
    failure: str | Failure | None = None
    model_mode: ModelMode | None = None
    told: bool = False
    metadata: JsonValue = None


class Observations(UserFile):
    agent: str | None = None
    source: Source | None = None
    provenance: Label | None = None
    recorded_at: str | None = None
    interrupted: bool = False
    model_mode: ModelMode | None = None
    told: bool = False
    holes: Holes | None = None
    metadata: JsonValue = None
    observations: tuple[RecordedObservation, ...]


class Event(BaseModel):
    type: str
    id: str | None = None
    name: str | None = None
    args: JsonValue = None
    ok: bool | None = None
    text: str | None = None


class Trace(BaseModel):
    events: tuple[Event, ...]


class SealedRecord(Model):
    sha256: Sha256
    record: TrialRecord


class SealedPlan(Model):
    sha256: Sha256
    plan: RunPlan


class SealedManifest(Model):
    sha256: Sha256
    manifest: Manifest


class SealedOverrule(Model):
    sha256: Sha256
    overrule: Overrule


class SealedExport(Model):
    sha256: Sha256
    export: ExportManifest


WRITTEN: dict[str, type[BaseModel]] = {
    "scenario": Scenario,
    "app": App,
    "suite": Suite,
    "observations": Observations,
    "observation": RecordedObservation,
    "policy": Policy,
    "fleet": Fleet,
    "labelled-set": LabelledSet,
    "trace": Trace,
}
READ: dict[str, type[BaseModel]] = {
    "report": Report,
    "gate": GateDecision,
    "record": SealedRecord,
    "transcript": Transcript,
    "plan": SealedPlan,
    "manifest": SealedManifest,
    "overrule": SealedOverrule,
    "overruled": Overruled,
    "export-manifest": SealedExport,
    "exported": Exported,
    "claim-evidence": SealedReproduction,
    "comparison": Comparison,
    "gap": Gap,
    "night": Night,
    "verification": Verification,
    "trace-report": TraceReport,
    "audit": Audit,
    "plugin-review": PluginReview,
    "calibration": Calibration,
}


def schema_of(name: str) -> dict[str, Any]:
    mode: JsonSchemaMode = "validation" if name in WRITTEN else "serialization"
    schema = (WRITTEN | READ)[name].model_json_schema(mode=mode)
    if "json_schema" in schema.get("properties", {}):
        schema["properties"]["$schema"] = schema["properties"].pop("json_schema")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
