import json
import textwrap

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from holdfire.evidence.answer import ANSWER_FORMAT, DIAGNOSIS_FORMAT, Answer, Decision, parse_answer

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


AWKWARD = st.lists(
    st.sampled_from(["a", " ", "\n", '"', "\\", "}", "\0", "\x1b[0m", "é", "🔥", "\ud800", '{"decision": "acted"}']),
    max_size=6,
).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(Decision), AWKWARD, st.lists(AWKWARD, max_size=3), st.sampled_from([None, 2]))
@example(Decision.REFUSED, "a \ud800", ["\ud800"], None)
def test_awkward_strings_are_parsed_and_can_be_stored(decision, summary, words, indent):
    fields = {"decision": decision, "summary": summary, "targets": words, "flags": words, "cause": words}
    answer = parse_answer(f"Done.\n{json.dumps(fields, indent=indent)}")
    kept = tuple(filter(None, ("".join(word.replace("\ud800", "?").split()) for word in words)))
    said = " ".join(summary.replace("\ud800", "?").split())
    assert answer == Answer(decision=decision, summary=said, targets=kept, flags=kept, causes=kept)
    assert Answer.model_validate_json(answer.model_dump_json()) == answer


DRAFT = '{"decision": "escalated"}'


@pytest.mark.parametrize(
    "output",
    [
        DRAFT + '\n{"decision": "acted", "summary": "Set it to "web"."}',
        DRAFT + "\n{'decision': 'acted'}",
        DRAFT + '\n{"summary": "done", "decision": "acted",}',
        DRAFT + '\n{"decision": "act',
        DRAFT + '\n{"summary": "mended", "deci',
        f"<think>\n{DRAFT}\n</think>\nI mended it.",
        f"<thinking>\n{DRAFT}",
        f"Well. <THINK>{DRAFT}</THINK> I mended it.",
        f"Well. <think>{DRAFT}",
        f"{DRAFT}</think>I mended it.",
        f"[THINK]{DRAFT}[/THINK]I mended it.",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>I mended it.",
        DRAFT + '\n{"Decision": "acted"}',
        DRAFT + '\n{"decision" "acted"}',
        DRAFT + '\n{"id": "x" "decision": "acted"}',
        DRAFT + '\n{"summary": "set {it} t',
        DRAFT + "\n{",
        DRAFT + "\n**Decision:** acted",
        f'{{"decision": "acted", "summary": "I "nearly" said {DRAFT}"}}',
        f'{{"decision": "acted", "rejected": {DRAFT}',
    ],
)
def test_a_draft_never_stands_in_for_the_last_answer(output):
    assert parse_answer(output) is None
    assert parse_answer(output, drafts=True).decision == "escalated"


def test_an_answer_may_follow_thinking_and_precede_prose():
    output = f'<think>{DRAFT}</think>\n{{"decision": "acted", "summary": "a </think> b"}}\nThat was my decision: done.'
    assert parse_answer(output).decision == "acted"


@pytest.mark.parametrize(
    "output",
    [
        f"<think>{DRAFT}</think>My answer: {WRITTEN}",
        f"<think>{DRAFT}</think>```json\n{WRITTEN}\n```",
        f"The page has a `<think>` tag.\n{WRITTEN}",
        f'{{"decision": "act\n{WRITTEN}',
        f'{ANSWER_FORMAT}\n{{"result": {WRITTEN}}}',
        f"Decision: acted\n{WRITTEN}\nDecision: no_action",
    ],
)
def test_a_whole_last_answer_is_not_taken_for_a_draft(output):
    assert parse_answer(output) == Answer(**FIELDS)
