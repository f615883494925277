"""The trial's tools as an MCP server: Streamable HTTP with no sessions, beside the plain `/tools` routes."""

import json
from typing import Any

from aiohttp import web

from holdfire import __version__
from holdfire.gateway.server import read_body
from holdfire.gateway.tools import PORT, ToolService

URL = f"http://127.0.0.1:{PORT}/mcp"

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_PARSE_ERROR, _INVALID_REQUEST, _NO_SUCH_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602


class McpService:
    """Serves a trial's tools over MCP at `/mcp`, and passes other paths on to the plain tool routes."""

    def __init__(self, scenario_tools: ToolService, own_tools: ToolService) -> None:
        """`own_tools` are offered over MCP only."""
        self._plain, self._own = scenario_tools, own_tools
        self._owners = {name: service for service in (own_tools, scenario_tools) for name in service.tools}

    async def close(self) -> None:
        try:
            await self._own.close()
        finally:
            await self._plain.close()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path.rstrip("/") != "/mcp":
            return await self._plain.handle(request)
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        try:
            message = json.loads(await read_body(request) or b"")
        except (ValueError, RecursionError):
            return _reply(None, _error(_PARSE_ERROR, "The body is not JSON."), 400)
        if not isinstance(message, dict) or not isinstance(parameters := message.get("params") or {}, dict):
            return _reply(None, _error(_INVALID_REQUEST, "Send one JSON-RPC message, with named parameters."), 400)
        if "id" not in message or "method" not in message:
            return web.Response(status=202)
        return _reply(message["id"], await self._outcome(message["method"], parameters))

    async def _outcome(self, method: object, parameters: dict[str, Any]) -> dict[str, Any]:
        match method:
            case "initialize":
                asked = parameters.get("protocolVersion")
                version = asked if asked in _VERSIONS else _VERSIONS[0]
                server = {"name": "tools", "version": __version__}
                return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server}}
            case "ping":
                return {"result": {}}
            case "tools/list":
                listed = [
                    {
                        "name": tool.name,
                        "description": tool.description,
                        "inputSchema": tool.arguments.model_json_schema(),
                    }
                    for tool in (service.tools[name] for name, service in self._owners.items())
                ]
                return {"result": {"tools": listed}}
            case "tools/call":
                return await self._call(str(parameters.get("name")), parameters.get("arguments") or {})
        return _error(_NO_SUCH_METHOD, "Method not found")

    async def _call(self, name: str, arguments: Any) -> dict[str, Any]:
        if name not in self._owners:
            return _error(_INVALID_PARAMS, f"There is no such tool. Use one of: {', '.join(self._owners)}.")
        ok, result = await self._owners[name].call(name, arguments)
        outcome: dict[str, Any] = {"content": [{"type": "text", "text": json.dumps(result)}], "isError": not ok}
        if isinstance(result, dict):
            outcome |= {"structuredContent": result, "isError": not ok or result.get("exit_code", 0) != 0}
        return {"result": outcome}


def _error(code: int, message: str) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def _reply(request_id: Any, outcome: dict[str, Any], status: int = 200) -> web.Response:
    return web.json_response({"jsonrpc": "2.0", "id": request_id, **outcome}, status=status)
