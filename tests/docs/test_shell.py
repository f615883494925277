"""The manual's commands really run: here and now if they need nothing, and under `-m slow` on an engine and a cluster.

A block in which nothing runs has no test here. tests/skills/test_text.py parses every command, run or not.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from holdfire.cli.main import invoke
from tests.support.commands import command_tree
from tests.support.exports import AGENT, IMAGE, executed, finished, key_pair
from tests.support.fleets import ANSWER, QUESTION, write_fleet
from tests.support.manual import ROOT, TUTORIAL, examples, for_each_example
from tests.support.peer_tasks import HARBOR, write_task
from tests.support.process import HOLDFIRE, finish
from tests.support.runs import RUN_ID

GATING = {"audit", "compare", "gate", "grade", "overrule", "regrade", "trace"}
"""Unless a comment names the exit code, any decision will do."""
NEED_NOTHING = GATING | set("export history import init list live-role promote report review schemas".split())
NEED_NOTHING |= {"show", "skills", "validate", "verify"}
NEED_AN_ENGINE = {"check", "doctor", "image", "nightly", "pin", "rerun", "run"}
"""The slow tests run some of these."""
ONLY_PARSED = {"calibrate", "clean", "down", "push-images", "reproduce", "resume", "up", "--install-completion"}
ONLY_PARSED |= {"play", "view"}
"""They need a model, a player, a registry or an interrupted run, never end, or would change the machine itself."""
COMMANDS = NEED_NOTHING | NEED_AN_ENGINE | ONLY_PARSED

HELPERS = {"cat", "cd", "cp", "echo", "openssl"}
OTHER_PROGRAMS = {
    "curl",
    "dask",
    "docker",
    "eval",
    "export",
    "llama-server",
    "prefect",
    "python",
    "uv",
    "/path/to/holdfire/scripts/container",
    "scripts/run",
    "scripts/test",
}

STAND_INS = {
    "s3://": "buckets/",
    "20300101-020000-1a2b3c": RUN_ID,
    "$IMAGE_DIGEST": IMAGE,
    "false-alarm.careful": "s0.triage",
}
LOGS = ROOT / "tests/recorded/importers/logs"
SKILL = ROOT / "holdfire/skills/holdfire-prime"
COPIES = {
    "examples": ROOT / "examples",
    "suite.yaml": ROOT / "examples/grading/suite.yaml",
    "logs/run.eval": LOGS / "inspect-zstd.eval",
    "jobs/2030-01-01": LOGS / "harbor-job",
    "spans.json": LOGS / "otel-genai.json",
    "session.jsonl": LOGS / "mcp-wire.jsonl",
    "path/to/skill": SKILL,
    ".claude/skills/holdfire-own": SKILL,
}


@dataclass(frozen=True)
class Command:
    text: str
    """As the shell gets it, with its here-document."""
    comment: str = ""

    @property
    def words(self):
        """Without variables before it and a redirection after it."""
        program, *arguments = shlex.split(re.sub(r"^(\s*[A-Z_]+=\S+)+| >>? \S+", "", self.text.partition("\n")[0]))
        return [program.removeprefix(".venv/bin/"), *arguments]

    def is_one_of(self, commands):
        return self.words[0] == "holdfire" and self.words[1] in commands

    @property
    def is_classified(self):
        return self.words[0] in HELPERS | OTHER_PROGRAMS or self.is_one_of(COMMANDS)

    @property
    def needs_nothing(self):
        """`init --from` needs an app, and minutes on a cluster: it has a drill."""
        return self.words[0] == "openssl" or (self.is_one_of(NEED_NOTHING) and "--from" not in self.words)

    @property
    def exit_codes(self):
        if named := re.search(r"\bexit (\d)", self.comment):
            return {int(named[1])}
        return {0, 2, 3} if self.is_one_of(GATING) else {0}


def commands_of(block):
    for written, stand_in in STAND_INS.items():
        block = block.replace(written, stand_in)
    for line in re.findall(r".*<<'EOF'\n(?:.*\n)*?EOF$|.+", block.replace("\\\n", " "), re.MULTILINE):
        if "\n" in line:
            yield Command(line)
        else:
            code, _, comment = f" {line}".partition(" # ")
            yield from (Command(text.strip(), comment) for text in code.split("&&") if text.strip())


def unclassified(block):
    return [command.text for command in commands_of(block) if not command.is_classified]


def test_every_command_in_the_manual_is_classified():
    """If this fails, add the command to one of the sets at the top of this file."""
    assert [text for it in examples() if it.language == "sh" for text in unclassified(it.text)] == []


def test_every_command_of_holdfire_is_classified():
    assert command_tree().commands.keys() - COMMANDS == set()


def test_an_unclassified_command_would_be_found():
    block = "holdfire list agents && make\ncat > a.sh <<'EOF'\nkubectl get pods\nEOF\nholdfire fly  # new\n"
    assert unclassified(block) == ["make", "holdfire fly"]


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
def run_what_needs_nothing(readers_folder, tmp_path, monkeypatch, capsys):
    def run(block):
        ran = 0
        for command in commands_of(block):
            program, *arguments = command.words
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif command.needs_nothing:
                code = invoke(arguments) if program == "holdfire" else subprocess.call(command.words)
                assert code in command.exit_codes, (command.text, capsys.readouterr())
                ran += 1
        assert ran, "Nothing in this block was run."

    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(shutil.copytree(readers_folder, tmp_path / "work"))
    monkeypatch.setenv("HOLDFIRE_HOME", str(tmp_path / "work/home"))
    monkeypatch.delenv("HOLDFIRE_SIGNING_KEY", raising=False)
    return run


@for_each_example("sh", where=lambda it: it.page != TUTORIAL and any(c.needs_nothing for c in commands_of(it.text)))
def test_the_commands_that_need_nothing_run(example, run_what_needs_nothing):
    run_what_needs_nothing(example.text)


@pytest.mark.parametrize(
    "block", ["holdfire trace absent.jsonl", "holdfire gate latest  # NO_GO, exit 2", "holdfire run smoke"]
)
def test_a_wrong_example_or_one_that_is_not_run_would_be_found(block, run_what_needs_nothing):
    with pytest.raises(AssertionError):
        run_what_needs_nothing(block)


class Terminal:
    """A reader's shell, with the installed command on its path and the default home."""

    def __init__(self, folder, variables=None):
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if name != "HOLDFIRE_HOME"}
        path = f"{Path(HOLDFIRE).parent}{os.pathsep}{os.environ['PATH']}"
        self.variables = {**inherited, "PATH": path, "COLUMNS": "160", **(variables or {})}

    def enter(self, command, exit_code=None):
        """Returns its standard output."""
        assert command.words[0] in HELPERS or command.is_one_of(NEED_NOTHING | NEED_AN_ENGINE), command.text
        if command.words[0] == "cd":
            self.folder /= command.words[1]
            return ""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        done = finish(
            subprocess.Popen(["bash", "-c", command.text], cwd=self.folder, env=self.variables, text=True, **pipes)
        )
        expected = command.exit_codes if exit_code is None else {exit_code}
        assert done.returncode in expected, f"{command.text}\n{done.stdout}{done.stderr}"
        return done.stdout

    def follow(self, page, start, exit_code=None):
        """Enters the page's first command that starts so."""
        blocks = [it.text for it in examples() if (it.page, it.language) == (f"docs/{page}.md", "sh")]
        found = [command for block in blocks for command in commands_of(block) if command.text.startswith(start)]
        assert found, f"No command in {page}.md starts with `{start}`."
        return self.enter(found[0], exit_code)


def lines_not_printed(shown, printed):
    """Each line shown must be a whole line of the output, in order. `…` stands for any text."""
    remaining = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        pattern = ".+".join(map(re.escape, " ".join(line.split()).split("…")))
        if not any(re.fullmatch(pattern, it) for it in remaining):
            yield line


@pytest.mark.parametrize(
    ("shown", "missing"),
    [("Run …\nGate: NO_GO", []), ("Gate: NO", ["Gate: NO"]), ("Gate: NO_GO\nRun …", ["Run …"])],
)
def test_output_that_was_not_printed_would_be_found(shown, missing):
    assert list(lines_not_printed(shown, "Run 1a2b\n\n  Gate:  NO_GO\n")) == missing


@pytest.mark.drill
def test_the_tutorial_from_start_to_end(tmp_path):
    blocks = [it for it in examples() if it.page == TUTORIAL]
    assert {it.language for it in blocks} == {"sh", "text"}
    terminal, printed = Terminal(tmp_path), ""
    for block in blocks:
        if block.language == "sh":
            printed = "".join(terminal.enter(command) for command in commands_of(block.text))
        else:
            assert list(lines_not_printed(block.text, printed)) == [], f"{block.place}\n{printed}"


@pytest.mark.slow
def test_a_fleet_is_pinned_tried_and_run(tmp_path, prefect_variables):
    write_fleet(tmp_path, {"triage": {"bash": f"echo '{ANSWER}'"}})
    terminal = Terminal(tmp_path, prefect_variables)
    terminal.follow("fleet", "holdfire pin")
    terminal.follow("fleet", "holdfire doctor")
    assert "triage: the evidence met every threshold" in terminal.follow("fleet", "holdfire run --fleet")


@pytest.mark.slow
def test_a_night_is_inconclusive_until_a_run_is_promoted(tmp_path, prefect_variables):
    write_fleet(tmp_path, {"triage": {"bash": f"echo '{ANSWER}'"}}, nightly={"repeats": 1})
    for number in range(4):  # A comparison needs five scenarios.
        (tmp_path / f"suite/{number}.json").write_text(json.dumps({**QUESTION, "id": f"question-{number}"}))
    terminal = Terminal(tmp_path, prefect_variables)
    assert "INCONCLUSIVE" in terminal.follow("nightly", "holdfire nightly", exit_code=3)
    terminal.follow("nightly", "holdfire promote")
    terminal.follow("nightly", "holdfire nightly", exit_code=0)
    terminal.follow("nightly", "holdfire history")


@pytest.mark.slow
def test_what_failed_is_rerun_with_a_fixed_agent(tmp_path, prefect_variables):
    wrong = {"bash": """echo '{"decision": "acted"}'"""}
    write_fleet(tmp_path, {"triage": wrong}, scenario={**QUESTION, "id": "false-alarm"})
    (tmp_path / "fixed.py").write_text(f"print({ANSWER!r})")
    terminal = Terminal(tmp_path, prefect_variables)
    terminal.follow("fleet", "holdfire run --fleet", exit_code=2)
    terminal.follow("running", "holdfire rerun latest --scenario", exit_code=2)
    assert "1/1" in terminal.follow("running", "holdfire rerun latest --failed", exit_code=0)
