"""An agent on the Vercel AI SDK that is installed in the given folder, with a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import model_server
from common import save, save_counts

command = ["node", Path(__file__).with_name("vercel_agent.cjs"), model_server.start(), *model_server.PLANS]
said = json.loads(subprocess.check_output(command, env={**os.environ, "NODE_PATH": f"{sys.argv[1]}/node_modules"}))
save(name := f"vercel-{said['version'][0]}.json", said["spans"])
save_counts(name, f"ai {said['version']}", len(model_server.PLANS), *map(sum, zip(*said["counts"], strict=True)))
