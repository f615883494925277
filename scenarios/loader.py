"""Reads a scenario file into a Scenario that needs no other file."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from holdfire.core.documents import Document, read_document, read_text
from holdfire.core.errors import InvalidInputError
from holdfire.evidence.manifests import dig
from holdfire.scenarios.claims import require_claimed_value
from holdfire.scenarios.expectation import Expectation
from holdfire.scenarios.instance import Names, definition_of, instantiate
from holdfire.scenarios.placement import PlacementError, placed
from holdfire.scenarios.schema import App, Scenario
from holdfire.scenarios.templates import Location, TemplateError, render
from holdfire.scenarios.workloads import files_in, locate, named_file, read_workload

_ADDED_UP = ("namespaces", "markers", "setup", "healthy")
_INTO_EXPECT = ("protect", "may_change", "by_effect")


def load_scenario(document: Document) -> Scenario:
    if isinstance(document.data, dict) and "peer" in document.data:
        raise document.error("`peer` is not a key to write.", "Give the folder of the peer's task instead.", ("peer",))
    written = document.validate(Scenario)
    require_claimed_value(document, written.claim)
    apps = (locate(_app_file(name), document, ("app",)) for name in _names(written.app))
    sources: list[tuple[Document, App]] = [*(_shared_app(read_text(path), path) for path in apps), (document, written)]
    variables = [name for _, part in sources for name in part.vars]
    manifests = [found for source, part in sources for found in read_workload(source, part.workload, variables)]
    definition = _combined(written, [part for _, part in sources], [manifest for manifest, _, _ in manifests])
    try:
        scenario = Scenario.model_validate(placed(definition))
        names = Names.draw(scenario, seed=0)
        _check_templates([*manifests, *((source.data, source, ()) for source, _ in sources)], names)
        _check_markers(document, scenario)
        instantiate(scenario, names)
    except PlacementError as error:
        raise document.error(error.cause, error.remedy, ("workload",)) from None
    except ValidationError as error:
        location, cause = _first_of(error)
        raise InvalidInputError(cause, file=document.path, line=document.line_of(location)) from None
    return scenario


def check_variant(scenario: Scenario, seed: int) -> None:
    """Loading tries one variant. Another seed may pick a value that does not fit."""
    names = Names.draw(scenario, seed)
    try:
        instantiate(scenario, names)
    except (TemplateError, ValidationError) as error:
        location, cause = (error.location, error) if isinstance(error, TemplateError) else _first_of(error)
        raise InvalidInputError(
            f"With this seed, {'.'.join(map(str, location))} of {scenario.id} cannot be filled in: {cause}",
            "Make every value under `vars` fit wherever it is used.",
        ) from None


def _first_of(error: ValidationError) -> tuple[Location, str]:
    return error.errors()[0]["loc"], error.errors()[0]["msg"].removeprefix("Value error, ")


def files_named_by(document: Document) -> set[Path]:
    """Files that `document` pulls in, and that are therefore not scenarios themselves."""
    app, workload = dig(document.data, "app"), dig(document.data, "workload")
    written = [named_file(entry) for entry in (workload if isinstance(workload, list) else ())]
    paths = ((document.path.parent / name).resolve() for name in (*_names(app), *written) if isinstance(name, str))
    return {file for path in paths for file in files_in(path)}


def _names(app: Any) -> list[Any]:
    return [*app] if isinstance(app, list | tuple) else [app] if app else []


@lru_cache(maxsize=64)
def _shared_app(_text: str, path: Path) -> tuple[Document, App]:
    document = read_document(path)
    return document, document.validate(App)


def _app_file(written: str) -> str:
    return written if Path(written).suffix else f"apps/{written}.app.yaml"


def _combined(written: Scenario, parts: list[App], manifests: list[dict[str, Any]]) -> dict[str, Any]:
    definition = definition_of(written)
    definition.pop("app", None)
    if not written.kind.needs_cluster:
        return definition
    expect = definition["expect"]
    dumps = [part.model_dump(mode="json", by_alias=True, exclude_unset=True) for part in parts]
    for key in _ADDED_UP:
        definition[key] = [item for dump in dumps for item in dump.get(key, ())]
    if data := [item for dump in dumps for item in dump.get("data", ())]:
        definition["data"] = data
    if "cluster" not in definition and (asked := [dump["cluster"] for dump in dumps if "cluster" in dump]):
        definition["cluster"] = "own" if "own" in asked else "shared"
    for key in ("vars", "services", "images"):
        if merged := {name: value for dump in dumps for name, value in dump.get(key, {}).items()}:
            definition[key] = merged
    if noise := sum(part.noise for part in parts):
        definition["noise"] = noise
    if inspections := [part.inspection.strip() for part in parts if part.inspection]:
        definition["inspection"] = "\n".join(inspections)
    if any(part.by_effect for part in parts):
        expect.setdefault("by_effect", True)
    expect["protect"] = [pattern for dump in (*dumps, expect) for pattern in dump.get("protect", ())]
    holds = Expectation.model_validate(expect).is_hold
    if (expect.get("by_effect") or not holds) and (shared := [it for part in parts for it in part.may_change]):
        expect["may_change"] = [*shared, *expect.get("may_change", ())]
    if written.tempting and not written.solution:
        definition |= (
            {"solution": solution} if (solution := definition.get("inspection" if holds else "tempting")) else {}
        )
    kept = {key: value for key, value in definition.items() if key not in _INTO_EXPECT}
    return {**kept, "workload": manifests}


def _check_templates(parts: list[tuple[Any, Document, Location]], names: Names) -> None:
    """The last part is the scenario's own file."""
    source = parts[-1][1]
    try:
        known = names.for_templates()
        for data, source, location in parts:  # noqa: B007
            own = isinstance(data, dict) and not location
            render({key: it for key, it in data.items() if key != "workload"} if own else data, known, location)
    except TemplateError as error:
        raise InvalidInputError(
            f"this template cannot be filled in: {error}",
            "The names are namespace, namespaces.NAME, markers.NAME, services.NAME, nonce, time(hours=N) "
            "and those under `vars`. Write {{ '{{' }} for literal braces, or list a whole file as {verbatim: FILE}.",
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
