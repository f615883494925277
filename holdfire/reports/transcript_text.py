"""A transcript, as lines for the terminal."""

import json
from collections.abc import Iterator

from holdfire.core.text import abridged, abridged_lines, counted, shortened
from holdfire.reports import wording
from holdfire.transcripts.schema import SeenCall, ToolUse, Transcript, Turn

_MOST_LINES = 12
_LONGEST_LINE = 200
_COMMAND_KEYS = ("command", "cmd")


def transcript_lines(transcript: Transcript, whole: bool = False) -> Iterator[str]:
    """Unless `whole`, long texts are cut, and of the prompts only the lengths are given."""
    for turn in transcript.turns:
        yield _heading(transcript, turn)
        for message in turn.given:
            yield from _text(message.role, message.text if whole else _in_brief(message.text), whole)
        for title, text in (("error", turn.error), ("reasoning", turn.reasoning), ("says", turn.text)):
            yield from _text(title, text or "", whole)
        for use in turn.tool_calls:
            yield from _text(use.name, arguments_text(use) or "{}", whole)
            result = "(never sent to the model)" if use.result is None else use.result.strip("\n") or "(empty)"
            yield from _text("failed" if use.failed else "result", result, whole)
        yield from _text("seen", "\n".join(map(_seen, turn.caused)), whole)
    if transcript.other_calls:
        yield "While no tool call was running"
        yield from _text("seen", "\n".join(map(_seen, transcript.other_calls)), whole)


def turn_title(transcript: Transcript, turn: Turn, when: str = "") -> str:
    conversation = transcript.conversation_of(turn)
    kind = {"main": "", "subagent": f", sub-agent {conversation.number}", "side": ", side call"}[conversation.kind]
    return f"Turn {turn.number}{when}{kind}{', compaction' * turn.compaction}"


def _heading(transcript: Transcript, turn: Turn) -> str:
    tokens = f", {turn.input_tokens} tokens in, {turn.output_tokens} out" if turn.input_tokens is not None else ""
    cost = f", {turn.cost_usd:.4f} USD" if turn.cost_usd is not None else ""
    title = turn_title(transcript, turn, f" at {wording.duration(turn.at_ms)}")
    return f"{title}: {turn.model or 'refused'}{tokens}{cost}"


def _in_brief(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else f"({counted(len(text), 'character')})"


def arguments_text(use: ToolUse) -> str:
    """A shell command is easier to read as it is than as JSON."""
    given = use.arguments
    if isinstance(given, dict) and (key := next((it for it in _COMMAND_KEYS if isinstance(given.get(it), str)), None)):
        rest = {name: value for name, value in given.items() if name != key}
        return f"{given[key]}" + f"\n{json.dumps(rest, ensure_ascii=False)}" * bool(rest)
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _seen(call: SeenCall) -> str:
    what = " ".join(filter(None, [call.name, call.object, f"({call.status})" if call.status else None]))
    return f"{wording.duration(call.at_ms)}: {what}"


def _text(title: str, text: str, whole: bool) -> Iterator[str]:
    lines = text.strip("\n").splitlines()
    if not whole:
        lines = [abridged(line, _LONGEST_LINE) for line in abridged_lines(lines, _MOST_LINES)]
    # The bar keeps an agent's text from passing for a turn of its own.
    for at, line in enumerate(lines):
        yield f"  {shortened(' '.join(title.split()), 60)}: {line}" if at == 0 else f"    | {line}"
