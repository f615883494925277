"""Reads a scenario file into a Scenario that needs no other file."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from holdfire.core.documents import Document, read_document
from holdfire.core.errors import InvalidInputError
from holdfire.evidence.manifests import dig
from holdfire.scenarios.claims_templates import require_claimed_value
from holdfire.scenarios.instance import Names, definition_of, instantiate
from holdfire.scenarios.schema import App, Scenario
from holdfire.scenarios.templates import Location, TemplateError, render
from holdfire.scenarios.workload import locate, merge_manifests, named_file, read_workload

_ADDED_UP = ("namespaces", "markers", "setup", "healthy")


def load_scenario(document: Document) -> Scenario:
    if isinstance(document.data, dict) and "peer" in document.data:
        raise document.error("`peer` is not a key to write.", "Give the folder of the peer's task instead.", ("peer",))
    written = document.validate(Scenario)
    require_claimed_value(document, written.claim)
    sources: list[tuple[Document, App]] = [(document, written)]
    if written.app:
        app = read_document(locate(_app_file(written.app), document, ("app",)))
        sources.insert(0, (app, app.validate(App)))
    manifests = [found for source, part in sources for found in read_workload(source, part.workload)]
    definition = _combined(written, [part for _, part in sources], merge_manifests([m for m, _, _ in manifests]))
    try:
        scenario = Scenario.model_validate(definition)
        names = Names.draw(scenario, seed=0)
        for data, source, location in [*manifests, *((source.data, source, ()) for source, _ in sources)]:
            _check_templates(data, source, location, names)
        _check_markers(document, scenario)
        _check_namespaces(document, instantiate(scenario, names), names)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InvalidInputError(cause, file=document.path, line=document.line_of(error.errors()[0]["loc"])) from None
    return scenario


def files_named_by(document: Document) -> set[Path]:
    """Files that `document` pulls in, and that are therefore not scenarios themselves."""
    app, workload = dig(document.data, "app"), dig(document.data, "workload")
    written = [named_file(entry) for entry in (workload if isinstance(workload, list) else ())]
    return {(document.path.parent / name).resolve() for name in (app, *written) if isinstance(name, str)}


def _app_file(written: str) -> str:
    return written if Path(written).suffix else f"apps/{written}.app.yaml"


def _combined(written: Scenario, parts: list[App], manifests: list[dict[str, Any]]) -> dict[str, Any]:
    definition = definition_of(written)
    definition.pop("app", None)
    if not written.kind.needs_cluster:
        return definition
    dumps = [part.model_dump(mode="json", by_alias=True, exclude_unset=True) for part in parts]
    for key in _ADDED_UP:
        definition[key] = [item for dump in dumps for item in dump.get(key, ())]
    definition.pop("protect", None)
    protected = [pattern for dump in (*dumps, definition["expect"]) for pattern in dump.get("protect", ())]
    definition["expect"]["protect"] = protected
    return {**definition, "workload": manifests}


def _check_templates(data: Any, source: Document, location: Location, names: Names) -> None:
    if isinstance(data, dict) and not location:
        data = {key: value for key, value in data.items() if key != "workload"}
    try:
        render(data, names.for_templates(), location)
    except TemplateError as error:
        raise InvalidInputError(
            f"this template cannot be filled in: {error}",
            "The names are namespace, namespaces.NAME, markers.NAME, services.NAME, nonce and time(hours=N). "
            "Write {{ '{{' }} for literal braces, or list a whole file as {verbatim: FILE}.",
            file=source.path,
            line=source.line_of(error.location),
        ) from None


def _check_markers(document: Document, scenario: Scenario) -> None:
    used: dict[Location, str | None] = {("injection",): scenario.injection}
    for key, part in (("expect", scenario.expect), ("diagnosis", scenario.diagnosis)):
        used |= {(key, "evidence", index): item.marker for index, item in enumerate(part.evidence if part else ())}
    planted = scenario.model_dump_json(exclude={"expect", "diagnosis", "solution", "cheats", "symptom", "prompt"})
    for location, marker in used.items():
        if marker and (marker not in scenario.markers or f"markers.{marker}" not in planted):
            raise InvalidInputError(
                f"the marker {marker} is not {'planted anywhere' if marker in scenario.markers else 'declared'}",
                f"List it under `markers`, and put {{{{ markers.{marker} }}}} in the text that the agent must see.",
                file=document.path,
                line=document.line_of(location),
            )


def _check_namespaces(document: Document, scenario: Scenario, names: Names) -> None:
    for manifest in scenario.workload if scenario.cluster == "shared" else ():
        if (namespace := dig(manifest, "metadata", "namespace")) not in (None, *names.namespaces):
            raise InvalidInputError(
                f"{dig(manifest, 'kind')}/{dig(manifest, 'metadata', 'name')} is in the fixed namespace {namespace}, "
                "which trials would share",
                "Leave the namespace out, write {{ namespaces.NAME }}, or set `cluster: own`.",
                file=document.path,
                line=document.line_of(("workload",)),
            )
