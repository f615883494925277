"""A plugin's findings, fit to show, and the verdict."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from holdfire.core.errors import InvalidInputError
from holdfire.core.model import Model
from holdfire.core.text import one_line, printable
from holdfire.grading.compare import Outcome
from holdfire.scanner.files import PluginFile, plugin_files
from holdfire.scanner.inspection import inspect_text
from holdfire.scanner.rules import RULES, Level
from holdfire.scanner.secrets import embedded_secrets, masked


class PluginFinding(Model):
    """One suspicious place in a plugin, and what to do about it."""

    rule: str
    level: Level
    file: str
    line: int
    problem: str
    evidence: str
    """Secrets in it are masked."""
    remedy: str


class PluginReview(Model):
    """What a scan of a skill or an MCP configuration found. An error fails it; warnings leave it inconclusive."""

    schema_version: Literal[1] = 1
    path: str
    verdict: Outcome
    files_read: int
    media_files: int
    """Images and fonts, which are not looked into."""
    findings: tuple[PluginFinding, ...]


def review_plugin(root: Path) -> PluginReview:
    files = list(plugin_files(root))
    if not any(file.problem or (file.text or "").strip() for file in files):
        raise InvalidInputError("There is no text here to review.", "Give a skill or an MCP configuration.", file=root)
    findings = [finding for file in files for finding in _findings(file)]
    return PluginReview(
        path=printable(str(root)),
        verdict=_verdict(findings),
        files_read=sum(file.text is not None for file in files),
        media_files=sum(file.text is None and file.problem is None for file in files),
        findings=tuple(sorted(findings, key=lambda it: (it.level, it.file, it.line, it.rule))),
    )


def _verdict(findings: list[PluginFinding]) -> Outcome:
    if any(finding.level == "error" for finding in findings):
        return Outcome.FAIL
    return Outcome.INCONCLUSIVE if findings else Outcome.PASS


def _findings(file: PluginFile) -> Iterator[PluginFinding]:
    hits = [file.problem] if file.problem else []
    hits += inspect_text(file.text, file.path) if file.text else []
    secrets = sorted({hit.evidence for hit in hits if hit.rule == "secret"}, key=len, reverse=True)
    for hit in hits:
        evidence = hit.evidence
        for secret in [*secrets, *(it.evidence for it in embedded_secrets(evidence[:1000]))]:
            evidence = evidence.replace(secret, masked(secret))
        yield PluginFinding(
            rule=hit.rule,
            level=hit.level,
            file=printable(str(file.path)),
            line=hit.line,
            evidence=one_line(evidence, 160),
            **RULES[hit.rule]._asdict(),
        )
