from pathlib import Path

import pytest

from holdfire.runs.agent_trial import NETWORK_COUNTERS, tried_to_leave, try_agent
from tests.support.fleets import ANSWER, write_fleet
from tests.support.process import holdfire
from tests.support.provider import StandIn

DOWNLOAD_FAILED = "echo 'urlopen error [Errno -3] Temporary failure in name resolution' >&2"


@pytest.fixture
def problems_of(tmp_path, monkeypatch):
    def problems(**entry):
        with StandIn(ANSWER) as provider:
            for name, value in provider.variables.items():
                monkeypatch.setenv(name, value)
            findings = try_agent("mine", write_fleet(tmp_path, {"mine": entry}))
        assert findings
        return {finding.name: finding.detail for finding in findings if not finding.ok}

    return problems


def test_a_sound_agent_has_no_problem(problems_of):
    assert problems_of(bundled="llm", models=["gemini/m"]) == {}


def test_set_up_mistakes_are_named(problems_of):
    script = f"touch /var/cache/x; {DOWNLOAD_FAILED}; curl -so /dev/null $OPENAI_BASE_URL/threads -d '{{}}'"
    problems = problems_of(bash=script, models=["openai/m"])
    assert problems.keys() == {"write", "download", "model", "answer"}
    assert "/var/cache/x" in problems["write"] and problems["model"] == "unknown model route: POST /v1/threads"


@pytest.mark.parametrize("count", ["0", "3"])
def test_the_kernels_count_shows_a_download_that_the_agent_kept_quiet_about(count):
    heading = Path(NETWORK_COUNTERS).read_text().splitlines()[0]
    values = [count if name == "OutNoRoutes" else "7" for name in heading.split()[1:]]
    assert tried_to_leave(f"{heading}\nIp: {' '.join(values)}\n") is (count == "3")


def test_the_command_names_a_missing_program_and_stores_nothing(tmp_path):
    write_fleet(tmp_path, {"mine": {"command": "kubectl-ai --quiet"}})
    ran = holdfire("doctor", "--agent", "mine", home=tmp_path)
    assert ran.returncode == 1 and "PROBLEM program: it said: env: can't execute 'kubectl-ai'" in ran.stdout
    assert not (tmp_path / "runs").exists()


def test_a_tag_is_named_before_anything_runs(problems_of):
    assert "named by a tag" in problems_of(command="run", image="holdfire-test/absent:1")["start"]
