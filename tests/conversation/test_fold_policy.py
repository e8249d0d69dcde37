"""The economics of folding, and what it does to signed reasoning."""

import pytest
from msgspec.structs import replace

from mevedel_tui.conversation.context import context_of
from mevedel_tui.conversation.fold_policy import Rates, foldable, worth_folding
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Folded, Prompt, Reply, Segment, Shown, ToolResult
from mevedel_tui.values.messages import AssistantMessage, Native, ToolCall


def step(tool="Bash", text="x" * 8_000, model="m", reasoning="", **more):
    native = Native(model, []) if reasoning else None
    message = AssistantMessage("", reasoning, (ToolCall("c", tool, "{}"),), native)
    return [Reply(message, model), ToolResult("c", tool, "title", text, **more)]


def numbered(*steps):
    entries = [Segment("system"), Prompt(Draft("go"), "go"), *(e for s in steps for e in s)]
    return [replace(entry, id=number) for number, entry in enumerate(entries, 1)]


def first_fold(rates, **more):
    lengths = range(1, 200)
    return next(n for n in lengths if worth_folding(numbered(*[step(**more)] * n), (), (), rates))


def test_the_cheaper_the_cache_the_longer_a_fold_waits():
    no_discount, usual, very_cheap = Rates(1, 1), Rates(), Rates(0.02, 1)
    assert first_fold(None) <= first_fold(no_discount) < first_fold(usual) < first_fold(very_cheap)


def test_a_cache_that_costs_nothing_is_never_broken():
    assert not worth_folding(numbered(*[step()] * 100), (), (), Rates(0, 1))


def test_reasoning_that_a_fold_would_void_makes_it_wait():
    thinking = {"reasoning": "t" * 2_000}
    bound = first_fold(Rates(), model="claude-sonnet-5-5", **thinking)
    assert bound > first_fold(Rates(), model="gpt-5", **thinking)


@pytest.mark.parametrize(
    "lasting",
    [
        step("Skill"),
        step("Ask"),
        step("Tasks"),
        step("WaitAgent"),
        step("Edit", "hunk 1. The user says: keep the old name"),
        step(text="Error: Permission denied, and nothing was changed: use make", failed=True),
    ],
)
def test_instructions_and_the_users_words_are_never_folded(lasting):
    assert foldable(numbered(lasting, *[step()] * 11), (), ()) == (6,)


def test_a_read_and_the_edit_that_it_prepares_count_as_one_step():
    assert not foldable(numbered(step(), *[step("Read"), step("Edit")] * 9), (), ())
    assert foldable(numbered(step(), *[step("Read"), step("Edit")] * 10), (), ()) == (4,)


def test_an_older_claude_keeps_the_thinking_that_opens_its_turn():
    opener = step(model="claude-sonnet-4-5", reasoning="plan")
    assert foldable(numbered(opener, *[step()] * 11), (), ()) == (6,)


@pytest.mark.parametrize(
    ("model", "signed"),
    [
        ("claude-sonnet-5-5", [3, 10]),
        ("anthropic/claude-opus-5.5", [3, 10]),
        ("gpt-5", [3, 7, 10]),
        ("gemini-3-pro", [3, 7, 10]),
    ],
)
def test_a_signature_is_sent_only_while_it_is_valid(model, signed):
    thought = step(model=model, reasoning="plan")
    context = context_of(numbered(thought, thought, thought, [Folded((6,), 0)], thought))
    assert [e.id for e in context.entries if isinstance(e, Reply) and e.message.native] == signed


def test_reading_files_again_pushes_nothing_out_before_the_edit_has_come():
    work = [step("Read"), *[step()] * 9]
    assert not foldable(numbered(*work, *[step("Read")] * 5), (), ())
    assert foldable(numbered(*work, *[step("Read")] * 11), (), ()) == (4,)


def test_a_read_that_the_model_was_pointed_to_outlasts_later_reads_of_parts():
    whole, pointer = step("Read", shown=(Shown("file:/title", "d"),)), step("Read", "title")
    pointer[1] = replace(pointer[1], summary="unchanged")
    assert 4 not in foldable(numbered(whole, *[step("Read")] * 12, pointer, step()), (), ())
