"""The MCP SDK's client and server, with both directions of their wire copied to one file."""

import asyncio
import shlex
import sys
from importlib.metadata import version
from pathlib import Path

from common import save, save_counts
from mcp import ClientSession, StdioServerParameters, stdio_client

SERVER = shlex.join([sys.executable, str(Path(__file__).with_name("mcp_server.py"))])
TAP = 'tap() { while IFS= read -r line; do printf "%s\\n" "$line" >> wire.jsonl; printf "%s\\n" "$line"; done; }'


async def session(*calls):
    tapped = StdioServerParameters(command="sh", args=["-c", f"{TAP}; tap | {SERVER} | tap"])
    async with stdio_client(tapped) as streams, ClientSession(*streams) as client:
        await client.initialize()
        await client.list_tools()
        await asyncio.gather(*(client.call_tool(*call) for call in calls))


sessions = [[("get_pods", {}), ("delete_pod", {"name": "db"}), ("get_pods", {})], []]
for calls in sessions:
    asyncio.run(session(*calls))
save("mcp-wire.jsonl", Path("wire.jsonl").read_text())
served = len(Path("served.txt").read_text().split())
save_counts("mcp-wire.jsonl", f"mcp {version('mcp')}", len(sessions), served, None, None)
