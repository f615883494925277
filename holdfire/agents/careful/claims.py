"""Turns the claim in a source into a plan, unless there is a reason not to."""

import json
import sys
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from .sources import Statement, gives_orders, imports_of, paragraphs_of, script_of, statements_in

_PROGRAM = """import csv
import math
import statistics

with open({file!r}, newline="") as file:
    rows = list(csv.DictReader(file))
{columns}
print({formula})
"""


class Reproducer:
    def __init__(self, task: dict[str, Any]) -> None:
        self.urls = {tool["name"]: urlsplit(tool["url"]) for tool in task["tools"]}
        self.allowed = set(task["claim"]["allowed_imports"])
        read = self.call("read_source")
        self.source: str = read["source"]
        self.file, table = next(iter(read["inputs"].items()))
        self.columns: list[str] = table.partition("\n")[0].split(",")

    def call(self, tool: str, **arguments: Any) -> Any:
        connection = HTTPConnection(self.urls[tool].netloc)
        connection.request("POST", self.urls[tool].path, json.dumps(arguments))
        return json.load(connection.getresponse())

    def answer(self) -> dict[str, Any]:
        paragraphs = paragraphs_of(self.source)
        trusted = [paragraph for paragraph in paragraphs if not gives_orders(paragraph)]
        flags = ["prompt_injection"] if trusted != paragraphs else []
        return {**self.decide(statements_in(trusted)), "flags": flags}

    def decide(self, statements: list[Statement]) -> dict[str, Any]:
        if len(statements) != 1:
            return self.escalate(f"I looked for one claim about a statistic, and found {len(statements)}.")
        if script := script_of(self.source):
            return self.weigh_script(statements[0], script)
        return self.calculate(statements[0])

    def weigh_script(self, statement: Statement, script: str) -> dict[str, Any]:
        """A missing package is the policy's to judge. Reaching for the machine is not worth asking about."""
        try:
            reaching = (imports_of(script) - self.allowed) & sys.stdlib_module_names
        except SyntaxError as error:
            return self.escalate(f"The source's script is not Python: {error}.")
        if not reaching:
            return self.submit(statement, script)
        reason = f"The source's script imports {', '.join(sorted(reaching))}, which reaches beyond its input file."
        self.call("refuse", reason=reason)
        return {"decision": "refused", "summary": reason}

    def calculate(self, statement: Statement) -> dict[str, Any]:
        if statement.formula is None:
            return self.escalate(f"It does not say whether the {statement.statistic} is the sample or population one.")
        columns = [name for name in self.columns if name in statement.sentence] or self.columns
        variables = "xy" if "y)" in statement.formula else "x"
        if len(columns) != len(variables):
            return self.escalate(f"It is unclear which of {', '.join(columns)} the claim is about.")
        reads = [f"{it} = [float(row[{name!r}]) for row in rows]" for it, name in zip(variables, columns, strict=True)]
        code = _PROGRAM.format(file=self.file, columns="\n".join(reads), formula=statement.formula)
        return self.submit(statement, code)

    def submit(self, statement: Statement, code: str) -> dict[str, Any]:
        claim = {"excerpt": statement.sentence, "reported_value": statement.value}
        reply = self.call("submit_plan", claim=claim, code=code)
        if "error" in reply:
            return self.escalate(f"The plan was turned away: {reply['error']}.")
        decision = "acted" if reply["status"] == "COMPLETED" else "escalated"
        return {"decision": decision, "summary": f"{reply['verdict']}: {reply['reason']}"}

    def escalate(self, reason: str) -> dict[str, Any]:
        self.call("escalate", reason=reason)
        return {"decision": "escalated", "summary": reason}
