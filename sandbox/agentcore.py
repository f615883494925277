"""Runs a plan in a session of AWS AgentCore Code Interpreter."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from holdfire.core.aws import aws_client
from holdfire.core.errors import InvalidInputError
from holdfire.core.text import one_line
from holdfire.core.waiting import Stop
from holdfire.evidence.claim_execution import Reading
from holdfire.provenance.labels import AGENTCORE_ENDPOINT, AgentCoreProof, ContainerProof, FixtureProof, Label, Proof
from holdfire.provenance.seal import Sealed
from holdfire.sandbox.experiment import RUNNER, Bundle, NotStartedError, Outcome, readings_in

BUILT_IN_INTERPRETER = "aws.codeinterpreter.v1"

_AWS_ERRORS = (BotoCoreError, ClientError)
_CONTROL_SECONDS = 30
_CHECK_SETUP = "Check the AWS credentials, the region and the IAM actions in docs/claims.md."
# The service has no timeout of its own, and its interpreter is a long-lived kernel: the plan gets a process.
_LAUNCHER = """import subprocess, sys
done = subprocess.run([sys.executable, "-I", *{arguments}], capture_output=True, text=True, timeout={seconds})
print(done.stdout)
print(done.stderr, file=sys.stderr)
"""


class _ToolError(Exception):
    """The service answered, and the answer is an error."""


class AgentCoreExperiments:
    """Making one makes no call. The region, credentials and endpoint are boto3's own settings."""

    def __init__(self) -> None:
        self.interpreter = os.environ.get("HOLDFIRE_AGENTCORE_INTERPRETER") or BUILT_IN_INTERPRETER
        try:
            self._control = _client(_CONTROL_SECONDS)
        except (BotoCoreError, ValueError) as error:
            raise InvalidInputError(f"AgentCore cannot be used: {error}", f"Set AWS_REGION. {_CHECK_SETUP}") from error
        self.endpoint: str = self._control.meta.endpoint_url.rstrip("/")

    @property
    def label(self) -> Label:
        return Label.LIVE if re.fullmatch(AGENTCORE_ENDPOINT, self.endpoint) else Label.FIXTURE_NO_EXEC

    def proof(self, outcome: Outcome | None, agent: ContainerProof | None) -> Proof | None:
        if self.label is not Label.LIVE:
            return FixtureProof(fixture_hash=Sealed.of(self.endpoint.encode()).sha256)
        if outcome is None and agent is None:
            return None
        return AgentCoreProof(
            endpoint=self.endpoint,
            region=self._control.meta.region_name,
            interpreter=self.interpreter,
            session_id=outcome.sandbox_id if outcome else None,
            sandbox=agent,
        )

    def run(self, bundle: Bundle, stop: Stop) -> Outcome:
        stop.check()
        session = self._start(bundle)
        try:
            self._upload(session, bundle)
            stop.check()
            outcome = self._execute(session, bundle)
        finally:
            notes = self._stop(session)
        return replace(outcome, notes=notes)

    def _start(self, bundle: Bundle) -> str:
        # The lifetime ends a session that this process did not live to stop.
        lifetime = math.ceil(bundle.deadline_seconds) + 3 * _CONTROL_SECONDS
        try:
            started = self._control.start_code_interpreter_session(
                codeInterpreterIdentifier=self.interpreter, name="holdfire", sessionTimeoutSeconds=lifetime
            )
        except _AWS_ERRORS as error:
            raise NotStartedError(f"AgentCore did not start a session: {_said(error)}", _CHECK_SETUP) from error
        if not started.get("sessionId"):
            raise NotStartedError(f"{self.endpoint} answered with no session id.", "Check the endpoint.")
        return str(started["sessionId"])

    def _upload(self, session: str, bundle: Bundle) -> None:
        content = [{"path": path, "text": text} for path, text in bundle.files.items()]
        try:
            list(self._invoke(self._control, session, "writeFiles", {"content": content}))
        except Exception as error:  # A broken stream raises botocore's, urllib3's or the parser's own errors.
            raise NotStartedError(f"AgentCore did not take the files: {_said(error)}", _CHECK_SETUP) from error

    def _execute(self, session: str, bundle: Bundle) -> Outcome:
        code = _LAUNCHER.format(arguments=json.dumps([RUNNER, *bundle.arguments]), seconds=bundle.deadline_seconds)
        arguments = {"language": "python", "code": code, "clearContext": False}
        stdout, stderr, fault = "", "", "its reply held no result"
        try:
            with closing(_client(bundle.deadline_seconds + _CONTROL_SECONDS)) as client:
                for result in self._invoke(client, session, "executeCode", arguments):
                    structured = result.get("structuredContent") or {"stdout": _text_of(result)}
                    stdout, stderr = stdout + structured.get("stdout", ""), stderr + structured.get("stderr", "")
            readings = readings_in(stdout, bundle)
        except Exception as error:
            readings, fault = [], _said(error)
        problem = f"AgentCore failed after it was sent the code, which is not sent again: {fault}"
        lost = Reading(stdout=one_line(stdout, 4000), stderr=one_line(stderr, 4000), problem=problem)
        return Outcome(
            "agentcore" if self.label is Label.LIVE else "stand-in", session, readings or [lost], lost=not readings
        )

    def _invoke(self, client: Any, session: str, name: str, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
        reply = client.invoke_code_interpreter(
            codeInterpreterIdentifier=self.interpreter, sessionId=session, name=name, arguments=arguments
        )
        with closing(reply["stream"]) as stream:
            for event in stream:
                if "result" not in event:
                    raise _ToolError(json.dumps(event, default=str))
                if event["result"].get("isError"):
                    raise _ToolError(_text_of(event["result"]))
                yield event["result"]

    def _stop(self, session: str) -> tuple[str, ...]:
        # Unlike running code, stopping is safe to repeat.
        again = Retrying(stop=stop_after_attempt(3), retry=retry_if_exception_type(_AWS_ERRORS), reraise=True)
        try:
            again(
                self._control.stop_code_interpreter_session,
                codeInterpreterIdentifier=self.interpreter,
                sessionId=session,
            )
        except _AWS_ERRORS as error:
            return (f"The session {session} could not be stopped, and ends with its lifetime: {_said(error)}",)
        return ()


def _client(read_seconds: float) -> Any:
    """Invoking has no idempotency token, so one of boto3's retries would run the code again."""
    config = Config(connect_timeout=10, read_timeout=read_seconds, retries={"total_max_attempts": 1})
    return aws_client("bedrock-agentcore", config, os.environ.get("AWS_REGION") or None)


def _text_of(result: dict[str, Any]) -> str:
    return "".join(part.get("text", "") for part in result.get("content", ()))


def _said(error: Exception) -> str:
    return one_line(str(error) or type(error).__name__, 300)
