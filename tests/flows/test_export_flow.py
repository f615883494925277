import html
from pathlib import Path

import pytest
from prefect import tags
from prefect.blocks.system import Secret
from prefect.client.orchestration import get_client

from holdfire.core.errors import InvalidInputError
from holdfire.flows.export import export
from holdfire.grading.verify import verify
from holdfire.server.flow_ending import COMMAND_TAG
from holdfire.server.flow_startup import load_secrets
from holdfire.server.tracking import tracked_by
from tests.support.exports import executed, finished, key_pair


def test_the_flow_signs_with_a_secret_block_and_says_where_the_report_is(tmp_path, prefect_server, monkeypatch):
    finished(tmp_path / "home", executed("p"))
    private, public = key_pair(tmp_path)
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HOLDFIRE_SIGNING_KEY", raising=False)
    with tracked_by(prefect_server), get_client(sync_client=True) as client:
        with pytest.raises(InvalidInputError, match="no signing key"):
            export(str(tmp_path / "out"), require_signature=True)
        with tags(COMMAND_TAG):  # Unattended, where Failed would look like NO_GO.
            assert export(str(tmp_path / "out"), "absent", return_state=True).name == "INVALID_INPUT"
        monkeypatch.setenv("HOLDFIRE_SIGNING_KEY", "")  # So that it is put back.
        Secret(value=private.read_text()).save("holdfire-signing-key")
        try:
            load_secrets(client)  # As a deployed flow does first.
        finally:
            Secret.delete("holdfire-signing-key")
        exported = export(str(tmp_path / "out"), require_signature=True)
        shown = client.request("GET", "/artifacts/export/latest").json()["data"]
    assert exported.report in html.unescape(shown)
    assert verify(Path(exported.location), public).signature == "valid"
    assert all(field["description"] for field in export.parameters.properties.values())
