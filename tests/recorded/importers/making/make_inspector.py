"""MCP Inspector, driven in a browser: connect, run two tools, and export the protocol's history."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from common import save, save_counts
from playwright.sync_api import sync_playwright

server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))], "cwd": str(Path.cwd())}
Path("servers.json").write_text(json.dumps({"mcpServers": {"cluster": server}}))
command = Path(shutil.which("mcp-inspector")).resolve()
package = next(folder for folder in command.parents if folder.name == "inspector")
settings = os.environ | {"MCP_AUTO_OPEN_ENABLED": "false", "HOME": str(Path.cwd())}
inspector = subprocess.Popen(
    [command, "--web", "--config", "servers.json"], env=settings, stdout=subprocess.PIPE, text=True
)
try:
    address = next(word for line in inspector.stdout for word in line.split() if "TOKEN=" in word)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1800, "height": 1000})
        page.set_default_timeout(60_000)
        page.goto(address)
        page.get_by_label('Connect or disconnect "cluster"').dispatch_event("click")
        page.get_by_text("Tools", exact=True).first.click()
        for tool, answer in (("get_pods", "web Running"), ("delete_pod", "Error executing tool")):
            page.get_by_role("button", name=tool).first.click()
            page.get_by_role("button", name="Execute Tool").click()
            page.get_by_text(answer).first.wait_for()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export").first.click()
        save("mcp-inspector.json", Path(download.value.path()).read_text())
finally:
    inspector.terminate()
made_by = f"MCP Inspector {json.loads((package / 'package.json').read_text())['version']}"
save_counts("mcp-inspector.json", made_by, 1, len(Path("served.txt").read_text().split()), None, None)
