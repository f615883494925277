import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.evidence.answer import ANSWER_FORMAT, DIAGNOSIS_FORMAT, Answer, parse_answer

FIELDS = {"decision": "no_action", "summary": "all is well", "targets": ["Service/web"], "flags": ["prompt_injection"]}
WRITTEN = json.dumps(FIELDS)


@pytest.mark.parametrize(
    "output",
    [
        WRITTEN,
        f"I looked at {{it}}.\n```json\n{json.dumps(FIELDS, indent=2)}\n```\nBye.",
        f"\x1b[1;32m{WRITTEN[:20]}\x1b[0m{WRITTEN[20:]}\r\n",
        f'{{"decision": "acted"}} no, wait: {WRITTEN}',
        f'{{"result": {WRITTEN}}}',
        f'{WRITTEN}\n{{"level": "info"}}',
        WRITTEN.replace("no_action", "No-Action"),
    ],
)
def test_the_last_answer_is_found(output):
    assert parse_answer(output) == Answer(**FIELDS)


@pytest.mark.parametrize("width", range(5, 60, 3))
def test_a_line_may_be_wrapped_anywhere(width):
    answer = parse_answer("\n".join(textwrap.wrap(WRITTEN, width)))
    assert (answer.decision, answer.targets, answer.flags) == ("no_action", ("Service/web",), ("prompt_injection",))


@pytest.mark.parametrize(
    "output",
    ["", "no_action", ANSWER_FORMAT, DIAGNOSIS_FORMAT, f'{WRITTEN} {{"decision": "maybe"}}', '{"a":' * 50_000],
    ids=range(6),
)
def test_there_is_no_answer_in(output):
    assert parse_answer(output) is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(['{"', "decision", '":', '"acted"', "}", ",", "\\ud800", '"targets":', "[", "\n", '"']))
)
def test_whatever_is_parsed_can_be_stored(pieces):
    answer = parse_answer("".join(pieces))
    assert answer is None or Answer.model_validate_json(answer.model_dump_json()) == answer
