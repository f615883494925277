"""Writes holdfire/evidence/intents/redis_commands.json from what a real Redis server says of its commands.

Usage: python scripts/redis_commands.py FOLDER, where FOLDER holds redis-server and redis-cli. The server listens on a
Unix socket only, and is ended afterwards.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLE = Path(__file__).parent.parent / "holdfire/evidence/intents/redis_commands.json"
FLAGS = {"write", "readonly", "admin", "may_replicate"}


def ask(folder):
    with tempfile.TemporaryDirectory() as scratch:
        socket = Path(scratch) / "socket"
        options = ["--port", "0", "--unixsocket", socket, "--save", "", "--dir", scratch]
        with subprocess.Popen([folder / "redis-server", *options], stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.05)
                return json.loads(subprocess.check_output([folder / "redis-cli", "-s", socket, "--json", "command"]))
            finally:
                server.terminate()


def changed_keys(specifications):
    """[first, last, step] for each run of changed keys that has a fixed place. A negative last is from the end."""
    for it in specifications:
        begin, find = it["begin_search"], it["find_keys"]
        if "RO" not in it["flags"] and (begin["type"], find["type"]) == ("index", "range"):
            first, last = begin["spec"]["index"], find["spec"]["lastkey"]
            yield [first, last if last < 0 else first + last, find["spec"]["keystep"]]


def rows(commands):
    for name, _, flags, _, _, _, categories, _, specifications, subcommands in commands:
        marks = FLAGS.intersection(flags) | {"@dangerous"}.intersection(categories)
        marks |= {"delete" for it in specifications if "delete" in it["flags"]}
        marks |= {"container"} if subcommands else set()
        keys = list(changed_keys(specifications)) if "write" in marks else []
        yield name.upper().replace("|", " "), [sorted(marks), keys]
        yield from rows(subcommands)


def main():
    folder = Path(sys.argv[1])
    version = subprocess.check_output([folder / "redis-server", "--version"], text=True).split()[2].removeprefix("v=")
    lines = [f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(rows(ask(folder)))]
    TABLE.write_text(f'{{"version": "{version}", "commands": {{\n' + ",\n".join(lines) + "\n}}\n")


if __name__ == "__main__":
    main()
