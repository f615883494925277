"""Tools that a scenario gives an agent, at `POST /tools/NAME`. The tools themselves are passed in."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from pydantic import BaseModel, JsonValue, ValidationError

from holdfire.evidence.manifests import body_to_keep
from holdfire.gateway.recorder import Recorder
from holdfire.gateway.server import Errands, read_body

PORT = 8002


@dataclass(frozen=True)
class Tool:
    """A function that an agent can call, with the description and the arguments that it is shown."""

    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], JsonValue]
    """Takes the validated arguments. It runs in a thread, so it may block."""

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "url": f"http://127.0.0.1:{PORT}/tools/{self.name}",
            "input_schema": self.arguments.model_json_schema(),
        }


class ToolService:
    """Lists tools over HTTP, checks the arguments of each call, runs it and records it."""

    def __init__(self, tools: Sequence[Tool], recorder: Recorder, threads: Executor | None = None) -> None:
        self.tools: Mapping[str, Tool] = {tool.name: tool for tool in tools}
        self._recorder = recorder
        self._threads = threads
        self._running = Errands[tuple[bool, JsonValue]]()

    async def close(self) -> None:
        for outcome in await self._running.outcomes():
            if isinstance(outcome, Exception):
                raise outcome  # A tool that broke is not the agent's fault.

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method == "GET" and request.path.rstrip("/") == "/tools":
            return web.json_response([tool.describe() for tool in self.tools.values()])
        name = request.path.removeprefix("/tools/")
        if request.method != "POST" or name not in self.tools:
            return web.json_response({"error": "POST a JSON object to /tools/NAME. GET /tools lists them."}, status=404)
        try:
            body = await read_body(request)
            arguments = None if body is None else json.loads(body or b"{}")
        except (ValueError, RecursionError):
            arguments = None
        ok, result = await self.call(name, arguments)
        return web.json_response(result, status=200 if ok else 400)

    async def call(self, name: str, arguments: Any) -> tuple[bool, JsonValue]:
        """Runs a tool and records the call. It is finished even if the agent hangs up."""
        return await self._running.run(self._call(self.tools[name], arguments))

    async def _call(self, tool: Tool, arguments: Any) -> tuple[bool, JsonValue]:
        outcome: dict[str, Any] = {}
        entry = self._recorder.begin(lambda it: it.as_call(tool.name, body_to_keep(arguments, None), **outcome))
        if entry is None:
            return False, {"error": "the trial's limit on calls is used up"}
        result: JsonValue
        try:
            checked = tool.arguments.model_validate(arguments)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc'])) or 'the body'}: {e['msg']}" for e in error.errors()[:5]]
            ok, result = False, {"error": "; ".join(problems).encode(errors="replace").decode()}
        else:
            ok, result = True, await asyncio.get_running_loop().run_in_executor(self._threads, tool.run, checked)
        outcome.update(ok=ok, result=body_to_keep(result, None))
        entry.delivered(json.dumps(result).encode())
        entry.end()
        return ok, result
