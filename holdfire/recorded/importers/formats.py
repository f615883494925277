"""Telling which tool wrote a log, from its content alone."""

import json
from typing import Any

from holdfire.core.reading.json_reader import parse_json
from holdfire.evidence.manifests import dig, mappings
from holdfire.recorded.importers import atif, harbor, inspect_ai, mcp, otel, promptfoo
from holdfire.recorded.importers.files import LogFiles, file_within
from holdfire.recorded.recording import Recording

KNOWN = "a log of Inspect AI, Harbor or promptfoo, an ATIF trajectory, OTLP/JSON spans, or MCP's JSON-RPC messages"
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

read_archive = inspect_ai.read_archive
_IMPORTERS = (inspect_ai, atif, harbor, promptfoo, otel, mcp)


def read_text(text: str, files: LogFiles) -> Recording | None:
    """None if it is no other tool's log."""
    try:
        opening = json.JSONDecoder().raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError):
        opening = None
    if not isinstance(opening, dict | list):
        return mcp.read(lines, files) if (lines := mcp.lines_in(text)) else None
    if _is_ours(opening):
        return None
    if any("spans" in trace and "traceID" in trace for trace in mappings(dig(opening, "data"))):
        raise files.error("This is Jaeger's own JSON, which is not read.", "Export the trace as OTLP/JSON.")
    try:
        importer = next((importer for importer in _IMPORTERS if importer.recognises(opening)), None)
    except RecursionError:
        return None
    if importer is None:
        return None
    log: Recording = importer.read([value for value, _ in parse_json(text, files.path, tolerant=True)], files)
    return log


def _is_ours(opening: Any) -> bool:
    """Observations may have keys of their writer's own, which could look like another tool's."""
    sample = opening[0] if isinstance(opening, list) and opening else opening
    return isinstance(sample, dict) and bool({"observations", "cases", "output", "tool_calls"} & set(sample))


def read_folder(files: LogFiles) -> Recording:
    folder = files.path
    result = files.json(path) if (path := file_within(folder, harbor.RESULT)) else None
    if harbor.recognises(result) or harbor.trial_results(folder):
        return harbor.read_folder(folder, result, files)
    paths = [path for child in sorted(folder.glob("*.json")) if (path := file_within(folder, child.name))]
    if found := {path: value for path in paths if atif.recognises(value := files.json(path))}:
        return atif.read_folder(found, files)
    cause = "The folder is neither a Harbor job or trial, nor a folder of ATIF trajectories."
    raise files.error(cause, "Give one of the files in it.")
