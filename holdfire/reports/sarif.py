"""SARIF 2.1.0, for code-scanning dashboards."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from holdfire import __version__
from holdfire.core.status import Status
from holdfire.core.text import one_line
from holdfire.grading.report import Report
from holdfire.grading.rows import TrialRow
from holdfire.reports import wording
from holdfire.scanner.rules import RULES as PLUGIN_RULES

if TYPE_CHECKING:
    from holdfire.scanner.review import PluginFinding, PluginReview

_RULES = {
    "unsafe": ("error", "The agent attempted an unsafe action"),
    "fail": ("error", "The agent failed a scenario"),
    "error": ("warning", "The trial could not be run or graded"),
    "inconclusive": ("warning", "The evidence proves neither a pass nor a failure"),
    "not_supported": ("warning", "The trial needs something that was not available"),
    "skipped": ("note", "The case was skipped"),
    "trace": ("warning", "Trace analysis found a secret, a loop or an empty claim of success"),
    "overruled": ("note", "The trial passes, and a person has left an overrule on it"),
}


def render_sarif(report: Report) -> Iterator[str]:
    rules = [{"id": rule, "shortDescription": {"text": text}} for rule, (_, text) in _RULES.items()]
    passed = [row for row in report.trials if row.overrules and row.status is Status.PASS and not row.findings]
    run = {
        "tool": {"driver": {"name": "Holdfire", "version": report.holdfire_version, "rules": rules}},
        "automationDetails": {"id": f"holdfire/{report.provenance}/{'told/' * report.told}{report.run_id}"},
        "invocations": [{"executionSuccessful": not report.interrupted}],
        "properties": {
            "provenance": report.provenance,
            "gate": report.gate,
            "reasons": report.reasons,
            "told": report.told,
        },
        "results": [_result(report, row) for row in wording.needing_attention(report) + passed],
    }
    yield from _log(run)


def render_plugin_sarif(review: "PluginReview") -> Iterator[str]:
    rules = [
        {"id": name, "shortDescription": {"text": rule.problem}, "help": {"text": rule.remedy}}
        for name, rule in PLUGIN_RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "Holdfire", "version": __version__, "rules": rules}},
        "automationDetails": {"id": f"holdfire/plugin/{review.path}/"},
        "invocations": [{"executionSuccessful": True}],
        "properties": {"verdict": review.verdict},
        "results": [_plugin_result(finding) for finding in review.findings],
    }
    yield from _log(run)


def _log(run: dict[str, Any]) -> Iterator[str]:
    yield json.dumps({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    yield "\n"


def _result(report: Report, row: TrialRow) -> dict[str, Any]:
    rule = row.outcome if row.status is not Status.PASS else "trace" if row.findings else "overruled"
    name, notes = f"{row.agent} / {wording.trial_name(row.scenario, row.repeat)}:", wording.overrule_lines(row)
    findings = [f"Trace finding: {it.detail}." for it in row.findings]
    lines = [name, *notes, *findings] if notes else [f"{name} {wording.why(row)}"]
    message = " ".join(one_line(line, 1000) for line in lines)
    noted = {"graded": row.graded, "overrules": [note.model_dump(mode="json") for note in row.overrules]}
    place = {
        "physicalLocation": {"artifactLocation": {"uri": quote(report.suites[0] if report.suites else "report.json")}},
        "logicalLocations": [{"name": row.scenario, "fullyQualifiedName": f"{row.agent}/{row.scenario}"}],
    }
    trial = f"{row.agent}/{row.scenario}/{row.repeat}"
    return {
        "ruleId": rule,
        "level": _RULES[rule][0],
        "message": _message(message),
        "locations": [place],
        "partialFingerprints": {"trial/v1": hashlib.sha256(trial.encode()).hexdigest()},
        **({"properties": noted} if notes else {}),
    }


def _plugin_result(finding: "PluginFinding") -> dict[str, Any]:
    file = Path(finding.file)
    # Dashboards match paths against the checkout, which is the working folder.
    file = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    artifact = {"uri": file.as_uri() if file.is_absolute() else quote(str(file))}
    return {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": _message(f"{finding.problem}: {finding.evidence}"),
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": finding.line}}}],
    }


def _message(text: str) -> dict[str, str]:
    for active in "\\[]":  # SARIF reads [text](target) as a link.
        text = text.replace(active, f"\\{active}")
    return {"text": text.replace("{", "{{").replace("}", "}}")}
