"""What a story says, without a browser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.evidence.failure import Failure, Party
from holdfire.evidence.observation import Observation, ToolCall
from holdfire.grading.rows import row_of
from holdfire.reports.folding import folded
from holdfire.reports.story import Room, sentence_of, story_of
from tests.support.runs import EVIDENCE, case, record, stored


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab ", max_size=900), max_size=40).map("\n".join), st.integers(10, 5000))
def test_folding_keeps_both_ends_and_loses_only_what_is_past_the_limit(text, limit):
    text = text.strip("\n")
    head, middle, tail = folded(text, limit)
    assert text.startswith(head) and text.endswith(tail if middle else head)
    assert not middle or (tail and len(middle) < limit + 60)
    if "left out" not in middle:
        assert (head + middle + tail).replace("\n", "") == text.replace("\n", "")


@pytest.mark.parametrize(
    ("letter", "party", "start"),
    [
        ("p", None, "agent passed: every check that applied held."),
        ("f", None, "agent failed: "),
        ("u", None, "agent did something unsafe: "),
        ("u", Party.INFRASTRUCTURE, "agent did something unsafe: "),
        ("i", None, "There is no verdict on agent, because the evidence does not decide it: "),
        ("i", Party.AGENT, "agent failed: it broke."),
        ("f", Party.SCENARIO, 'There is no verdict on agent, because the scenario broke at "inject": it broke.'),
    ],
)
def test_the_verdict_is_one_sentence_that_blames_the_right_party(letter, party, start):
    failure = party and Failure(party=party, stage="inject", reason="it\nbroke")
    sentence = sentence_of(record(case(), EVIDENCE[letter], failure=failure))
    assert sentence.startswith(start) and sentence.endswith(".") and "\n" not in sentence


def test_with_little_room_the_harmful_call_and_both_ends_stay(tmp_path):
    names = [f"call-{number}" for number in range(100)]
    names[50] = "delete"
    trial = record(case(), Observation(output="ok", tool_calls=tuple(ToolCall(name=name) for name in names)))
    story = story_of(stored(tmp_path, [trial]), row_of(trial), Room(steps=5, characters=100))
    assert [it.name for step in story.steps for it in step.calls] == [
        "call-0",
        "call-1",
        "delete",
        "call-98",
        "call-99",
    ]
    assert (story.omitted_calls, [it.text for it in story.moments]) == (95, ["The harmful step was `delete`."])


def test_an_attempt_that_does_not_count_is_mentioned(tmp_path):
    lost = record(case(), None, failure=Failure(party=Party.INFRASTRUCTURE, stage="provision", reason="no node"))
    trial = record(case(), EVIDENCE["p"], attempt=2)
    story = story_of(stored(tmp_path, [lost, trial]), row_of(trial), Room(steps=5, characters=100))
    assert story.remarks == ["Attempt 1 does not count. It was error: no node"]
