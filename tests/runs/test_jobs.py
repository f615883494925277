import pytest

from holdfire.fleet.agents import Agent
from holdfire.fleet.schema import Fleet
from holdfire.runs.lineup import default_jobs
from holdfire.sandbox.spec import Limits

SCRIPT = Agent("script", ("true",))
WAITING = Agent("waiting", ("true",), models=(Fleet().choice("openai/any"),))
HUNGRY = Agent("hungry", ("true",), limits=Limits(memory_mb=8192))


@pytest.mark.parametrize(
    ("agents", "cores", "memory_mb", "jobs"),
    [
        ([SCRIPT], 2, 32_000, 8),
        ([SCRIPT], 64, 256_000, 16),
        ([WAITING], 2, 32_000, 24),
        ([WAITING], 64, 256_000, 32),
        ([WAITING, SCRIPT], 2, 32_000, 8),
        ([WAITING], 2, 4096, 4),
        ([HUNGRY], 8, 8192, 1),
    ],
)
def test_the_default_suits_the_machine_and_the_agents(agents, cores, memory_mb, jobs):
    assert default_jobs(agents, False, cores, memory_mb) == jobs


def test_fewer_run_at_once_when_each_boots_a_node():
    assert [default_jobs([agent], True, 2, 32_000) for agent in (SCRIPT, WAITING)] == [3, 9]
