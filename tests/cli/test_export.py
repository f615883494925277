import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from holdfire.cli.json_schemas import schema_of
from holdfire.evidence.observation import Observation
from holdfire.grading.report import build_report
from holdfire.provenance.exports import file_hashes
from holdfire.provenance.locating import locate_run
from holdfire.provenance.record import ModelUse
from holdfire.provenance.store import RunStore
from holdfire.reports.table import render_table
from holdfire.reports.write import write_reports
from holdfire.trials.attempt_store import RunAttemptStore
from tests.support.exports import add, begun, executed, finished, key_pair
from tests.support.in_process import holdfire_fixture  # noqa: F401
from tests.support.runs import EXAMPLES, RUN_ID, case, record, records, report_of, reseal, stored

EXPORT = Path("out/docker-local", RUN_ID)


@pytest.fixture
def run(tmp_path):
    return finished(tmp_path / "home", executed("p p p p f"), policy={"min_pass_rate": 0.8})


@pytest.mark.parametrize("destination", ["out", "out/run.zip", "run.tar.gz", "s3:/nightly/", "s3:/a/run.zip"])
def test_an_export_is_read_where_it_lies_once_the_run_is_gone(holdfire, run, tmp_path, destination, request):
    if destination.startswith("s3:"):
        destination = destination.replace("s3:", request.getfixturevalue("s3").bucket())
    private, public = key_pair(tmp_path)
    code, exported = holdfire("export", "latest", destination, "--signing-key", private, "--json")
    assert (code, exported["written"], exported["signed"]) == (0, exported["files"], True)
    jsonschema.validate(exported, schema_of("exported"))
    assert exported["report"].endswith(f"/docker-local/{RUN_ID}/report.html")
    assert holdfire("export", "latest", destination, "--signing-key", private, "--json") == (
        0,
        exported | {"written": 0},
    )

    originals, location = file_hashes(run.directory), exported["location"]
    shutil.rmtree(tmp_path / "home")
    assert originals.items() < file_hashes(locate_run(location, tmp_path)).items()
    code, found = holdfire("verify", destination, "--public-key", public, "--json")
    assert (code, found["records"], found["export"], found["signature"]) == (0, 5, True, "valid")
    assert holdfire("gate", location, "--public-key", public)[0] == 0
    assert holdfire("compare", location, location)[0] == 0
    assert "Holdfire: GO_CANDIDATE" in holdfire("report", location)[1]
    assert "s4" in holdfire("show", location, "s4")[1]
    for arguments in (("report", location, "--write"), ("resume", location)):
        assert "never changed" in holdfire(*arguments)[1]


def test_an_export_holds_the_policy_and_scenarios_and_can_be_exported_on(holdfire, run, tmp_path):
    private, public = key_pair(tmp_path)
    holdfire("export", "latest", "first.zip", "--signing-key", private)
    assert holdfire("export", "first.zip", "out")[0] == 0
    assert holdfire("verify", EXPORT, "--public-key", public)[0] == 0
    assert json.loads((EXPORT / "scenarios.json").read_text())["scenarios"]["s0"]["prompt"] == "Hold."
    assert holdfire("gate", EXPORT, "--policy", EXPORT / "policy.json", "--json")[1]["policy"]["min_pass_rate"] == 0.8
    jsonschema.validate(json.loads((EXPORT / "export.json").read_text()), schema_of("export-manifest"))


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("report.html", b"GO", "was changed after it was exported"),
        ("trials.csv", None, "is listed in export.json but missing"),
        ("inputs/agent/.profile", b"x", "was added"),
        ("models/s0.agent.r0.a1.jsonl", b"{}", "was changed"),
        ("export.json", None, "not complete"),
        ("export.json", b"{}", "seal does not match"),
    ],
)
def test_any_change_to_an_export_is_named_and_no_reader_accepts_it(holdfire, run, name, content, problem):
    holdfire("export", "latest", "out")
    (EXPORT / name).write_bytes(content) if content else (EXPORT / name).unlink()
    for arguments in (("verify", EXPORT), ("gate", EXPORT), ("compare", "latest", EXPORT), ("export", EXPORT, "b.zip")):
        code, text = holdfire(*arguments)
        assert (code, name in text, problem in text) == (4, True, True), text


@pytest.mark.parametrize(("content", "problem"), [(b"{}", "was edited or damaged"), (None, "is missing")])
def test_a_model_recording_is_held_against_its_record(holdfire, run, content, problem):
    path = run.directory / "models/s1.agent.r0.a1.jsonl"
    path.write_bytes(content) if content else path.unlink()
    for arguments in (("verify", "latest"), ("export", "latest", "out")):
        code, text = holdfire(*arguments)
        assert (code, f"record s1.agent.r0.a1 names a model recording that {problem}" in text) == (4, True)
    assert not Path("out").exists()


def test_a_public_key_refuses_the_unsigned_the_foreign_and_the_forged(holdfire, run, tmp_path):
    (private, public), (_, other) = key_pair(tmp_path), key_pair(tmp_path, "other")

    def refusal(reference, key):
        assert holdfire("gate", reference, "--public-key", key)[0] == 4
        code, found = holdfire("verify", reference, "--public-key", key, "--json")
        assert (code, found["result"]) == (4, "untrusted")
        return found["damage"][0]["problem"]

    holdfire("export", "latest", "out")
    assert "only exports are signed" in refusal("latest", public)
    assert "not signed" in refusal(EXPORT, public)
    assert holdfire("export", "latest", "out", "--signing-key", private, "--json")[1]["written"] == 1
    assert holdfire("export", "latest", "out", "--signing-key", tmp_path / "other.pem")[0] == 4
    assert holdfire("verify", EXPORT, "--public-key", public)[0] == 0
    assert "another key" in refusal(EXPORT, other)

    (EXPORT / "report.html").write_text("all is well")
    reseal(EXPORT / "export.json", lambda it: it["files"].update({"report.html": file_hashes(EXPORT)["report.html"]}))
    assert "not checked" in holdfire("verify", EXPORT)[1]
    assert "export.json was changed" in refusal(EXPORT, public)


def test_keys_and_signatures_agree_with_openssl(holdfire, run, monkeypatch):
    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], check=True, capture_output=True)

    openssl("genpkey -algorithm ed25519 -out signing.pem")
    openssl("pkey -in signing.pem -pubout -out public.pem")
    monkeypatch.setenv("HOLDFIRE_SIGNING_KEY", Path("signing.pem").read_text().replace("\n", "\\n"))
    assert holdfire("export", "latest", "out")[0] == 0
    openssl(f"pkeyutl -verify -rawin -pubin -inkey public.pem -in {EXPORT}/export.json -sigfile {EXPORT}/export.sig")
    Path("windows.pem").write_bytes(Path("public.pem").read_text().replace("\n", "\r\n").encode("utf-16"))
    assert holdfire("verify", "out", "--public-key", "windows.pem")[0] == 0


def test_a_bad_key_exports_nothing_and_is_never_shown(holdfire, run, tmp_path, monkeypatch):
    private, public = key_pair(tmp_path)
    secret = private.read_text().splitlines()[1]
    for given in (public, "absent.pem", private.read_text()):
        code, text = holdfire("export", "latest", "out", f"--signing-key={given}")
        assert (code, secret[30:50] in text) == (4, False)
    for value in ("", secret):
        monkeypatch.setenv("HOLDFIRE_SIGNING_KEY", value)
        code, text = holdfire("export", "latest", "out")
        assert (code, "HOLDFIRE_SIGNING_KEY" in text, secret in text) == (4, True, False)
    assert "not an Ed25519 public key" in holdfire("verify", "latest", "--public-key", private)[1]
    assert not Path("out").exists()


@pytest.mark.parametrize("destination", ["out", "out.zip", "out.tgz"])
def test_different_content_is_never_overwritten(holdfire, run, tmp_path, destination):
    holdfire("export", "latest", destination)
    (run.directory / "inputs/agent/agent.sh").write_text("echo other")
    (run.directory / "inputs/new").write_text("new")
    before = file_hashes(tmp_path)
    code, text = holdfire("export", "latest", destination)
    assert (code, "different content" in text, file_hashes(tmp_path)) == (4, True, before)


def test_labels_are_never_pooled(holdfire, run, tmp_path):
    stored(tmp_path / "graded", records("p"))
    for destination in ("out", "one.zip"):
        holdfire("export", "latest", destination)
    assert holdfire("export", "graded", "out")[0] == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["docker-local", "recorded"]
    for arguments in (
        ("export", "graded", "one.zip"),
        ("export", "graded", "out/docker-local"),
        ("gate", "out"),
        ("compare", "out/recorded", "out/docker-local"),
    ):
        code, text = holdfire(*arguments)
        assert (code, "recorded" in text, "docker-local" in text) == (4, True, True), text
    Path("out/docker-local").rename("out/live")
    assert "lies under live/" in holdfire("gate", "out/live")[1]


def test_a_run_is_exported_killed_then_interrupted_then_finished(holdfire, tmp_path):
    trials = executed("p p p")
    store, locations = begun(tmp_path / "home", trials), []
    for trial, interrupted in zip(trials, (None, True, False), strict=True):
        store.run.manifest = None
        add(store, [trial])
        if interrupted is not None:
            write_reports(store.finish(interrupted), build_report(store.run))
        before = file_hashes(store.directory)
        locations.append(holdfire("export", "latest", "out", "--json")[1]["location"])
        assert holdfire("export", "latest", "out", "--json")[1]["written"] == 0
        assert file_hashes(store.directory) == before
    assert [holdfire("verify", it, "--json")[1]["records"] for it in locations] == [1, 2, 3]
    assert [(holdfire("verify", it)[0], holdfire("gate", it)[0]) for it in locations] == [(0, 3), (0, 3), (0, 0)]
    assert locations[2] == str(EXPORT.absolute())
    assert Path(locations[0], "trials.csv").read_text().count(",unfinished,") == 2


def test_a_failure_that_a_killed_run_had_only_drafted_counts_everywhere(holdfire, tmp_path):
    passed, unsafe = trials = [it.model_copy(update={"model": ModelUse()}) for it in executed("p u")]
    attempts = RunAttemptStore(begun(tmp_path / "home", trials))
    attempts.keep(passed)
    for draft in (unsafe, passed.model_copy(update={"verdict": unsafe.verdict})):  # The second already has a record.
        attempts.keep_draft(draft)
    location = holdfire("export", "latest", "out", "--json")[1]["location"]
    for reference in ("latest", location):
        report = holdfire("report", reference, "--json")[1]
        assert (report["gate"], [it["status"] for it in report["trials"]]) == ("NO_GO", ["pass", "fail"])
    store = RunStore.reopen(attempts.directory)
    store.finish()
    assert (holdfire("gate", "latest")[0], holdfire("verify", "latest", "--json")[1]["records"]) == (2, 2)


def test_only_the_run_leaves_a_folder_that_the_user_chose(holdfire, tmp_path):
    for _ in range(2):  # The second moves the first to earlier/.
        holdfire("grade", "--suite", EXAMPLES / "suite.yaml", "--observations", EXAMPLES / "good.jsonl", "--out", ".")
    Path("private.txt").write_text("mine")
    folder = Path(holdfire("export", ".", "out", "--json")[1]["location"])
    assert not [name for name in file_hashes(folder) if name.startswith(("private", "earlier", "out"))]
    assert "change-freeze" in json.loads((folder / "scenarios.json").read_text())["scenarios"]
    assert holdfire("verify", folder)[0] == 0


def test_unfit_destinations_and_links_are_refused(holdfire, run, tmp_path):
    holdfire("export", "latest", "out")
    Path("file").write_text("mine")
    Path("file.zip").write_text("mine")
    before = file_hashes(tmp_path)
    for destination in (run.directory / "copy", EXPORT, EXPORT / "x.zip", "a.tar.xz", "gs://b", "", "file", "file.zip"):
        assert holdfire("export", "latest", destination)[0] in (1, 4), destination
    assert file_hashes(tmp_path) == before
    (run.directory / "inputs/link").symlink_to(tmp_path / "file")
    assert "not a plain file" in holdfire("export", "latest", "other")[1]


def test_an_export_cannot_stand_in_for_another_run_or_be_graded_over(holdfire, run, tmp_path):
    private, public = key_pair(tmp_path)
    holdfire("export", "latest", "out", "--signing-key", private)
    graded = ("grade", "--suite", EXAMPLES / "suite.yaml", "--observations", EXAMPLES / "good.jsonl", "--out", EXPORT)
    assert (holdfire(*graded)[0], holdfire("gate", EXPORT, "--public-key", public)[0]) == (4, 0)
    other = EXPORT.rename(EXPORT.with_name("20400101-000000-ffffff"))
    code, said = holdfire("gate", other, "--public-key", public)
    assert (code, f"is of run {RUN_ID}" in said) == (4, True)


def test_odd_paths_get_a_message(holdfire, run):
    for arguments in (
        ("verify", "~nobody-here/run"),
        ("verify", "~nobody-here/run.zip"),
        ("verify", "latest", "--public-key", "~nobody-here/key"),
        ("promote", "latest", "--fleet", "~nobody-here/fleet.yaml"),
        ("history", "--history", "\udcff"),
    ):
        assert holdfire(*arguments)[0] == 4


def test_cells_stay_text(holdfire, tmp_path):
    cells = {
        '=HYPERLINK("x")': '\'=HYPERLINK("x")',
        "\t\r\n+1+2": "'+1+2",
        "@SUM(A1)": "'@SUM(A1)",
        "a;-2+3\n=4": "a;'-2+3 =4",
        "007": "'007",
        "1e5": "'1e5",
        "2030-01-02": "'2030-01-02",
        'naïve, "quoted"\x1b': 'naïve, "quoted"\\x1b',
    }
    stored(tmp_path / "run", [record(case(f"s{at}"), Observation(output=text)) for at, text in enumerate(cells)])
    folder = Path(holdfire("export", "run", "out", "--json")[1]["location"])
    rows = list(csv.DictReader(io.StringIO((folder / "trials.csv").read_text("utf-8-sig"))))
    assert [row["output"] for row in rows] == list(cells.values())
    expected = {"schema_version": "1", "provenance": "recorded", "status": "fail", "unsafe": "false", "cost_usd": ""}
    assert expected.items() < rows[0].items()


@pytest.mark.parametrize("ending", ["123456", "12e456", "00000e", "1e1000", "abcdef"])
def test_ids_survive_the_table_unchanged(ending):
    run_id, digits = f"20300101-020000-{ending}", "0" * 63 + "7"
    names = ["007", "1e5", "2030-01-02", "two  spaces", "x" * 2100]
    report = report_of([record(case(name), Observation(output="007"), agent="4.1") for name in [*names, "=1+1"]])
    table = "".join(render_table(report.model_copy(update={"run_id": run_id}), {"4.1": digits}))
    rows = list(csv.DictReader(io.StringIO(table)))
    assert {(row["run_id"], row["fingerprint"]) for row in rows} == {(run_id, digits)}
    assert {row["id"] for row in rows} == {f"{name}.4.1.r0.a1" for name in [*names, "'=1+1"]}
    assert {(row["agent"], row["output"]) for row in rows} == {("'4.1", "'007")}
