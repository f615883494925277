"""Exporting a run from the Prefect UI."""

from pathlib import Path
from typing import cast

from prefect import flow

from holdfire.core.errors import InvalidInputError
from holdfire.core.settings import Settings
from holdfire.provenance.archives import is_archive
from holdfire.provenance.locating import opened_run
from holdfire.provenance.places import is_address
from holdfire.provenance.signing import KEY_VARIABLE, signing_key_from
from holdfire.reports.export import Exported, export_run
from holdfire.reports.links import link_to
from holdfire.reports.markdown import escaped
from holdfire.server.artifacts import show_markdown
from holdfire.server.flow_ending import broke_off
from holdfire.server.flow_startup import check_in


@flow(name="export", flow_run_name="export {run}", persist_result=False)
def export(destination: str, run: str = "latest", require_signature: bool = False) -> Exported:
    """Copy a run's evidence and reports to a folder, an archive or S3. It is safe to repeat, and never overwrites.

    The export is signed if there is a Secret block named holdfire-signing-key, or the worker has HOLDFIRE_SIGNING_KEY.

    Args:
        destination: A folder, a .zip or .tar.gz file, or s3://BUCKET/PREFIX.
        run: A run id, a unique prefix, latest, a flow run's id or name, or the location of another export.
        require_signature: Fail, and export nothing, if there is no signing key.
    """
    try:
        check_in()
        exported = _export(destination, run, require_signature)
    except Exception as error:
        return cast(Exported, broke_off(error))
    show_markdown([_shown(exported)], "export", "Where the run was exported")
    return exported


def _export(destination: str, run: str, require_signature: bool) -> Exported:
    key = signing_key_from()
    if require_signature and key is None:
        remedy = f"Save it in a Secret block named holdfire-signing-key, or set {KEY_VARIABLE} on the worker."
        raise InvalidInputError("There is no signing key.", remedy)
    return export_run(opened_run(run, Settings().home), destination, key)


def _shown(exported: Exported) -> str:
    report = escaped(exported.report)
    if not (is_address(exported.location) or is_archive(exported.location)):
        report = f"[{report}]({link_to(Path(exported.report))})"
    return f"{escaped(exported.summary)}\n\n- Export: {escaped(exported.location)}\n- Report: {report}\n"
