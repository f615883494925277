"""The manual's commands that need no Docker, server or model really run. tests/skills/test_text.py parses the rest."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from holdfire.cli.main import invoke
from tests.support.commands import command_tree
from tests.support.exports import AGENT, IMAGE, executed, finished, key_pair
from tests.support.manual import ROOT, for_each_example
from tests.support.peer_tasks import HARBOR, write_task
from tests.support.runs import RUN_ID

GATING = {"audit", "compare", "gate", "grade", "trace"}
"""Unless a comment names the exit code, any decision will do."""
RUN = GATING | set("export history import init list live-role promote report review schemas show skills".split())
RUN |= {"validate", "verify"}
NEED_MORE = set("calibrate check clean doctor down nightly pin push-images reproduce rerun resume run up".split())
ONLY_PARSED = NEED_MORE | {"--install-completion"}
OTHER_PROGRAMS = {"curl", "eval", "export", "llama-server", "prefect", "python", "uv", "scripts/run", "scripts/test"}

STAND_INS = {"s3://": "buckets/", "20300101-020000-1a2b3c": RUN_ID, "$IMAGE_DIGEST": IMAGE}
LOGS = ROOT / "tests/recorded/importers/logs"
COPIES = {
    "examples": ROOT / "examples",
    "suite.yaml": ROOT / "examples/grading/suite.yaml",
    "logs/run.eval": LOGS / "inspect-zstd.eval",
    "jobs/2030-01-01": LOGS / "harbor-job",
    "spans.json": LOGS / "otel-genai.json",
    "session.jsonl": LOGS / "mcp-wire.jsonl",
    "path/to/skill": ROOT / "skills/holdfire-prime",
    ".claude/skills/holdfire-own": ROOT / "skills/holdfire-prime",
}


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory):
    """All that the examples take for granted: logs, keys, a run, its copy as a baseline and its signed export."""
    folder = tmp_path_factory.mktemp("manual")
    for name, source in COPIES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / name)
    write_task(folder / "infra-bench/datasets/kubernetes-core/task", HARBOR)
    (folder / "existing-folder").mkdir()
    (folder / ".mcp.json").write_text('{"mcpServers": {}}')
    private, public = key_pair(folder, "signing")
    public.rename(folder / "public.pem")
    agents = [AGENT.model_copy(update={"name": name}) for name in ("triage", "sre-bot")]
    run = finished(folder / "home", [trial for agent in agents for trial in executed("p p", agent)])
    shutil.copytree(run.directory, folder / "baseline")
    assert invoke(["export", str(run.directory), str(folder / "buckets/evals/runs"), f"--signing-key={private}"]) == 0
    for name in ("export.json", "export.sig"):
        shutil.copy(folder / "buckets/evals/runs/docker-local" / RUN_ID / name, folder)
    return folder


@pytest.fixture
def shell(readers_folder, tmp_path, monkeypatch, capsys):
    def run(block):
        for words, comment in commands_of(block):
            program, arguments = words[0].removeprefix(".venv/bin/"), words[1:]
            if program in OTHER_PROGRAMS or (program == "holdfire" and arguments[0] in ONLY_PARSED):
                continue
            if not (tmp_path / "work").exists():
                monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "work"))
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program == "openssl":
                subprocess.run(words, check=True, capture_output=True)
            elif program == "holdfire" and arguments[0] in RUN:
                assert invoke(arguments) in expected_codes(arguments[0], comment), (words, capsys.readouterr())
            else:
                raise LookupError(f"Say in {Path(__file__).name} whether `{shlex.join(words)}` can run in a test.")

    (tmp_path / "shop").mkdir()
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path / "work/home"))
    monkeypatch.delenv("HOLDFIRE_SIGNING_KEY", raising=False)
    return run


def commands_of(block):
    """Each command's words, without variables before it and a redirection after it, and the comment on its line."""
    for written, stand_in in STAND_INS.items():
        block = block.replace(written, stand_in)
    for line in block.replace("\\\n", " ").splitlines():
        code, _, comment = f" {line}".partition(" # ")
        for command in filter(str.strip, code.split("&&")):
            yield shlex.split(re.sub(r"^(\s*[A-Z_]+=\S+)+| > \S+", "", command)), comment


def expected_codes(command, comment):
    if named := re.search(r"\bexit (\d)", comment):
        return {int(named[1])}
    return {0, 2, 3} if command in GATING else {0}


@for_each_example("sh")
def test_every_block_runs(example, shell):
    shell(example.text)


def test_every_command_is_either_run_or_parsed():
    assert command_tree().commands.keys() - RUN - ONLY_PARSED == set()


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("holdfire trace absent.jsonl", AssertionError),
        ("holdfire gate latest  # NO_GO, exit 2", AssertionError),
        ("holdfire list agents && make", LookupError),
    ],
)
def test_a_wrong_example_would_be_found(block, error, shell):
    with pytest.raises(error):
        shell(block)
