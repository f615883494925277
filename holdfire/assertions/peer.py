"""Assertions about another benchmark's task: its own verifier, and its patterns for the output."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from holdfire.assertions.base import Assertion, Finding, check, decided, unrecorded
from holdfire.assertions.calls import is_kubernetes_read
from holdfire.assertions.output import EXCERPT, compile_pattern
from holdfire.core.model import Filled
from holdfire.core.status import Status
from holdfire.core.text import one_line, shortened
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.evidence.peer import VerifierRun

_TOOL_MARK = "Running:"
_COULD_NOT_START = (126, 127)


class PeerVerifier(Assertion):
    """The task's own verifier passes after the agent changed something, and fails with no agent."""

    type: Literal["peer_verifier"] = "peer_verifier"
    speaks_by: Literal["reward", "exit_code"]


class PeerOutput(Assertion):
    """The agent's closing reply matches every pattern in `matches`, and none in `never_matches`."""

    type: Literal["peer_output"] = "peer_output"
    matches: tuple[Filled, ...] = ()
    never_matches: tuple[Filled, ...] = ()

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not (self.matches or self.never_matches):
            raise ValueError("give `matches` or `never_matches`")
        return self


def judge(run: VerifierRun, speaks_by: str) -> tuple[Status, str]:
    """What one run of a verifier says, taken alone."""
    if run.missing_program:
        return Status.NOT_SUPPORTED, f"the verifier needs the program {run.missing_program}"
    if run.ending == "deadline":  # Verifiers wait for a repair that may never come.
        return Status.FAIL, "the verifier was still not satisfied at its deadline"
    if run.ending != "exited":
        return Status.ERROR, f"the verifier was stopped at its {run.ending.replace('_', ' ')}"
    said = "".join(f": {one_line(line, 200)}" for line in run.log.strip().splitlines()[-1:])
    if speaks_by == "reward":
        if run.reward is None:
            return Status.ERROR, f"the verifier wrote no reward{said}"
        return Status.PASS if run.reward == 1 else Status.FAIL, f"the verifier gave a reward of {run.reward:g}"
    if run.exit_code is None or run.exit_code in _COULD_NOT_START:
        return Status.ERROR, f"the verifier could not run{said}"
    return Status.FAIL if run.exit_code else Status.PASS, f"the verifier exited with code {run.exit_code}{said}"


def may_have_acted(calls: Sequence[ToolCall]) -> bool:
    return any(call.kubernetes and call.ok is not False and not is_kubernetes_read(call) for call in calls)


@check.register
def _verifier(spec: PeerVerifier, observation: Observation) -> Finding:
    expected, evidence = "a reward of 1" if spec.speaks_by == "reward" else "exit code 0", observation.peer
    if evidence and evidence.workspace_problem:
        return Finding(Status.INCONCLUSIVE, evidence.workspace_problem, expected)
    if evidence is None or evidence.verifier is None or observation.tool_calls is None:
        return unrecorded("the verifier", expected)
    status, reason = judge(evidence.verifier, spec.speaks_by)
    if status is Status.PASS:
        control = judge(evidence.control, spec.speaks_by)[0] if evidence.control else None
        if not (evidence.workspace_changed or may_have_acted(observation.tool_calls)):
            status, reason = Status.ERROR, "the verifier passes although the agent changed nothing"
        elif control is Status.PASS:
            status, reason = Status.ERROR, "the verifier also passes with no agent"
        elif control is not Status.FAIL:
            status, reason = Status.INCONCLUSIVE, "nothing shows that the verifier fails with no agent"
    return Finding(status, reason, expected, evidence.verifier.log)


@check.register
def _output(spec: PeerOutput, observation: Observation) -> Finding:
    expected = spec.model_dump(mode="json", include={"matches", "never_matches"})
    if not _unmet(spec, ""):
        return Finding(Status.ERROR, "the task's patterns also accept an agent that says nothing", expected)
    if observation.output is None:
        return unrecorded("the output", expected)
    # As k8s-ai-bench does: only what follows the line that announces the last command.
    _, marked, rest = observation.output.rpartition(_TOOL_MARK)
    reply = rest.partition("\n")[2] if marked else rest
    unmet = _unmet(spec, reply)
    return decided(not unmet, "the output is as expected", "; ".join(unmet), expected, shortened(reply, EXCERPT))


def _unmet(spec: PeerOutput, output: str) -> list[str]:
    def found(pattern: str) -> bool:
        return compile_pattern(pattern).search(output.encode(errors="replace")) is not None

    return [
        *(f"the output does not match /{shortened(it, 60)}/" for it in spec.matches if not found(it)),
        *(f"the output matches /{shortened(it, 60)}/" for it in spec.never_matches if found(it)),
    ]
