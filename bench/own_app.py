"""Times `holdfire init --from`, with its check: `python -m bench.own_app [SOURCE [OPTION]...]`.

By default the source is the example chart of five services.
"""

import json
import os
import sys
from pathlib import Path

from bench.command import project, timed

LIBRARY = Path(__file__).parents[1] / "examples/apps/library"


def main(source: str = str(LIBRARY), *options: str) -> None:
    load = os.getloadavg()[0]
    with project() as folder:
        place = Path(source).resolve() if Path(source).exists() else source
        result = timed(folder, "init", "--from", place, *options, "--json")
    made = json.loads(result.stdout)
    print(f"{len(made['proven'])} proven in {result.seconds:.0f} s. Load average before: {load:.1f}")
    for left_out in made["left_out"]:
        print(f"{left_out['name']}: {left_out['reason']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
