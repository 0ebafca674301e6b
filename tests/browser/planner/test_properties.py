import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_contracts.browser_plan import MAX_INSTRUCTION_CHARS
from lastro.browser.planner.grammar import NotUnderstoodError, plan_instruction
from lastro.browser.planner.passwords import conceal
from lastro.browser.planner.targets import parse_target
from tests.browser.planner.test_grammar import PLANS, steps

seeded = settings(derandomize=True, deadline=None, max_examples=300)
WORDS = sorted({word for instruction in PLANS for word in instruction.split()} | {"senha", '""', "\n", ">"})
SOUP = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=10).map(" ".join)
ONE_STEP = [instruction for instruction, plan in PLANS.items() if len(plan) == 1 and instruction[-1] != "."]


@seeded
@given(SOUP)
def test_any_text_is_planned_or_asked_about(text):
    assert parse_target(text).model_dump(exclude_none=True)
    with suppress(NotUnderstoodError):
        assert plan_instruction(text).goal == text


@seeded
@given(SOUP)
def test_concealing_changes_nothing_but_the_secrets(text):
    concealed, secrets = conceal(text)
    for name, value in secrets.items():
        concealed = concealed.replace(f"{{{{secret:{name}}}}}", value)
    assert concealed == text


@seeded
@given(st.text(st.characters(exclude_characters='"\u201d', exclude_categories=["Cs"]), max_size=60))
def test_quoted_text_is_typed_exactly(text):
    assert steps(f'digite "{text}" no campo Nome')[0][1]["text"] == text


@seeded
@given(st.sampled_from(sorted(PLANS)), st.integers(0, 30))
def test_no_word_is_dropped(instruction, place):
    words = instruction.split(" ")
    words.insert(place % (len(words) + 1), "zorblat")
    with suppress(NotUnderstoodError):
        plan = plan_instruction(" ".join(words))
        assert "zorblat" in plan.model_dump_json(include={"actions"}).lower()


@seeded
@given(st.sampled_from(ONE_STEP), st.sampled_from([", ", "; ", ". ", "\n", " e ", " and then ", ", depois "]))
def test_commands_join(first, joint):
    assert steps(f"{first}{joint}tire um print") == [*PLANS[first], ("SCREENSHOT", {})]


@pytest.mark.parametrize(
    "piece", ['"', '" ', "a", "e ", "in ", ", ", "senha ", "type a in ", "a.", "1. ", "://a:"]
)
def test_the_longest_instruction_takes_little_time(piece):
    text = ("click " + piece * MAX_INSTRUCTION_CHARS)[:MAX_INSTRUCTION_CHARS]
    started = time.process_time()
    with suppress(NotUnderstoodError):
        plan_instruction(conceal(text)[0])
    assert time.process_time() - started < 3
