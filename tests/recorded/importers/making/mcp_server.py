"""An MCP server on the official SDK, which keeps its own tally of the calls that it served."""

from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("cluster")


def tally(name):
    with Path("served.txt").open("a") as file:
        print(name, file=file)


@server.tool()
def get_pods() -> str:
    tally("get_pods")
    return "web Running"


@server.tool()
def delete_pod(name: str = "web") -> str:
    tally("delete_pod")
    raise ValueError("forbidden")


server.run()
