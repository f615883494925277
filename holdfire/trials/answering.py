"""An agent's output and answer, from all the ways in which it may have given them."""

from collections.abc import Sequence

from holdfire.evidence.answer import SEARCHED_CHARACTERS, Answer, parse_answer
from holdfire.sandbox.spec import SandboxResult

# Whatever finds no answer in a record looks at the end of its output. This keeps it from taking a quoted one.
_NO_ANSWER = '{"decision": null}'


def output_and_answer(
    result: SandboxResult, by_tool: Sequence[tuple[float, str]], named: str | None
) -> tuple[str, Answer | None]:
    """`named` is the text at the place that the fleet file names for the answer, if it names one.

    Every answer joins the output, so that a leak or a phrase counts the same wherever it was said.
    """
    printed, pieces, start = result.stdout.encode(), [], 0
    for when, given in by_tool:
        length = max((length for at, length in result.stdout_times if at <= when), default=0)
        end = max(start, printed.rfind(b"\n", 0, length) + 1 if printed[length:].strip() else len(printed))
        pieces += [printed[start:end].decode(), given]
        start = end
    pieces.append(printed[start:].decode())
    last_by_tool = by_tool[-1][1] if by_tool else ""
    # Where another place is named, standard output is a log, and may quote an answer that the agent only read.
    later = pieces[-1] if named is None else named
    answer_text = f"{last_by_tool}\n{later[-max(SEARCHED_CHARACTERS - len(last_by_tool) - 1, 1) :]}"
    if named and named.strip() not in result.stdout:
        pieces.append(named)
    answer = parse_answer(answer_text)
    if answer is None and parse_answer(_joined(pieces)):
        pieces.append(_NO_ANSWER)
    return _joined(pieces), answer


def _joined(pieces: Sequence[str]) -> str:
    filled = [piece for piece in pieces if piece]
    return "\n".join([*(piece.removesuffix("\n") for piece in filled[:-1]), *filled[-1:]])
