"""Bash agents whose second line is the command that runs them: `# holdfire run SUITE --scenario ID …`."""

import re

from tests.support.cluster import play_all, scenario, trial

_COMMAND = re.compile(r"^# holdfire run (\S+) --scenario (\S+)", re.MULTILINE)


def play_scripts(home, paths, jobs=4):
    """Each record, by its script's path."""
    trials = {}
    for number, path in enumerate(paths):
        script = path.read_text()
        suite, scenario_id = _COMMAND.search(script).groups()
        trials[path] = trial(f"agent-{number}", scenario(scenario_id, suite), script)
    records = play_all(home, list(trials.values()), jobs)
    return {path: records[played.agent.name] for path, played in trials.items()}
