"""Gathering the files of an export in one folder, where they are checked before any of them leaves."""

import shutil
from pathlib import Path

from pydantic_core import to_json

from holdfire.core.errors import InvalidInputError
from holdfire.grading.report import build_report
from holdfire.grading.verify import verify
from holdfire.provenance.exports import ABOUT, EXPORT_MANIFEST, ExportManifest, file_hashes, is_export
from holdfire.provenance.inspection import RESTORE, drafts_in, read_sealed
from holdfire.provenance.overrules import OVERRULES
from holdfire.provenance.places import Folder, checked_name
from holdfire.provenance.record import RunPlan, fingerprint
from holdfire.provenance.run import MANIFEST, PLAN, RECORDS, Manifest, Run
from holdfire.provenance.seal import Sealed
from holdfire.provenance.store import adopt_drafts, load_run, overrule_seals
from holdfire.reports.changes import COMPARISON_FILE
from holdfire.reports.table import render_table
from holdfire.reports.write import EARLIER, FILES, SARIF_FILE, render, write_file

_REPORTS = (*FILES.values(), SARIF_FILE)
_OF_ANY_RUN = (PLAN, MANIFEST, f"{RECORDS}/", f"{OVERRULES}/", "models/", "inputs/", COMPARISON_FILE, *_REPORTS)
_ABOUT = """\
This folder is an export of one Holdfire run. Start with report.html, or with trials.csv.
It is complete only if it has export.json, which lists every other file with its SHA-256.
To check it: holdfire verify FOLDER, with --public-key FILE if it has export.sig.
"""


def gather(source: Run, folder: Path) -> ExportManifest:
    """Fill the folder with the whole export of a run, but for its signature."""
    drafts = drafts_in(source.directory)  # First, since a draft goes once its record is stored.
    _copy(source, folder)
    if not (folder / MANIFEST).exists():
        adopt_drafts(drafts, folder)
    if not is_export(source.directory):
        _complete(source, folder)
    if damage := verify(folder).damage:
        rest = f" `holdfire verify` lists {len(damage) - 1:,} more." * (len(damage) > 1)
        cause = f"Run {source.plan.run_id} is damaged, so it was not exported: {damage[0]}.{rest}"
        raise InvalidInputError(cause, RESTORE)
    return read_sealed(folder / EXPORT_MANIFEST, ExportManifest)[0]


def _copy(run: Run, folder: Path) -> None:
    source = Folder(run.directory)
    (folder / RECORDS).mkdir()
    if is_export(run.directory):
        names = source.names()
    elif run.directory.name == run.plan.run_id:
        names = [name for name in source.names() if not name.startswith((".", f"{EARLIER}/"))]
    else:  # A folder that the user chose may hold anything beside the run.
        names = [name for own in _OF_ANY_RUN for name in source.names(own) if own.endswith("/") or name == own]
    for name in names:
        path = run.directory / checked_name(name)
        if path.is_symlink() or not path.is_file():
            raise InvalidInputError("This is not a plain file.", "Remove it, or put a copy in its place.", file=path)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def _complete(source: Run, folder: Path) -> None:
    try:
        run = load_run(folder)
    except InvalidInputError as error:
        raise InvalidInputError(error.cause, error.remedy, file=source.directory) from error
    if run.manifest is None:
        _close(run)
    plan = run.plan
    # As of the run's own start, so that a second try tomorrow makes the same files.
    report = build_report(run, now=plan.created_at)
    for format_name, name in FILES.items():
        if not (folder / name).exists():
            write_file(folder / name, render(run, report, format_name))
    fingerprints = {agent.name: fingerprint(agent) for agent in plan.agents}
    scenarios: object = plan.scenarios or {record.case.id: record.case for record in run.iter_records()}
    write_file(folder / "trials.csv", render_table(report, fingerprints))
    write_file(folder / "policy.json", _json(report.policy.stored()))
    write_file(folder / "scenarios.json", _json({"schema_version": 1, "scenarios": scenarios}))
    write_file(folder / ABOUT, [_ABOUT])
    files = {name: digest for name, digest in file_hashes(folder).items() if digest}
    manifest = ExportManifest(
        run_id=plan.run_id,
        label=plan.label,
        interrupted=run.interrupted,
        told=plan.told,
        overrules=len(run.overrules),
        fingerprints=fingerprints,
        files=files,
    )
    (folder / EXPORT_MANIFEST).write_bytes(Sealed.of(to_json(manifest)).line("export"))


def _close(copy: Run) -> None:
    """A run that was killed, or is still going, is exported as interrupted. Only the copy is changed."""
    copy.manifest = Manifest(
        run_id=copy.plan.run_id,
        label=copy.plan.label,
        interrupted=True,
        plan=read_sealed(copy.directory / PLAN, RunPlan)[1],
        records=copy.seals,
        overrules=overrule_seals(copy),
    )
    (copy.directory / MANIFEST).write_bytes(Sealed.of(to_json(copy.manifest)).line("manifest"))
    for name in _REPORTS:  # Any that are there date from before it was resumed.
        (copy.directory / name).unlink(missing_ok=True)


def _json(document: object) -> list[str]:
    return [to_json(document, indent=2, ensure_ascii=True).decode(), "\n"]
