"""The inline front's parts that need no terminal: key names, and what is printed when."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.inline.finished_rows import FinishedRows
from mevedel_tui.ui.keys import keys_in
from mevedel_tui.ui.presses import Key
from mevedel_tui.ui.terminal_input import InputSplitter
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values import events

PALETTE = palette_for("terminal")


@pytest.mark.parametrize(
    ("sequence", "name"),
    [
        ("\x1f", "ctrl+underscore"),
        ("\x08", "backspace"),
        ("\x1b\x7f", "alt+backspace"),
        ("\x1bB", "alt+shift+b"),
        ("\x1bOA", "up"),
        ("\x1b[1;6D", "ctrl+shift+left"),
        ("\x1b[3;5~", "ctrl+delete"),
        ("\x1b[11~", "f1"),
        ("\x1b[9;2u", "shift+tab"),
        ("\x1b[99;69u", "ctrl+c"),  # with Caps Lock on
        ("\x1b[122;10u", "shift+super+z"),
        ("\x1b[47;5u", "ctrl+slash"),
        ("\x1b[57414u", "enter"),
    ],
)
def test_keys_are_named_as_in_the_keymap(sequence, name):
    assert [(key.name, key.text) for key in keys_in(sequence)] == [(name, "")]


@pytest.mark.parametrize("sequence", ["\x1b[999~", "\x1b[57441;2u", "\x1b[97;1:3u", "\x1b[?1u"])
def test_what_is_no_key_types_nothing(sequence):
    assert not list(keys_in(sequence))


def test_an_input_method_commits_many_characters_at_once():
    codes = ":".join(str(ord(each)) for each in "こんにちは")
    assert list(keys_in(f"\x1b[0;;{codes}u")) == [Key(each, each) for each in "こんにちは"]


@given(st.lists(st.sampled_from(["\x1b", "\x1b[", *"0127;:u~AOß\x7f\x00", "9999999"])).map("".join))
def test_no_input_types_a_control_character(data):
    splitter = InputSplitter()
    pieces = [
        each for each in (*splitter.feed(data.encode()), *splitter.flush()) if isinstance(each, str)
    ]
    typed = "".join(key.text for piece in pieces for key in keys_in(piece))
    assert all(each >= " " and each != "\x7f" for each in typed)


def printed(rows, *news, last=False):
    rows.take(news, last)
    lines = []
    while rows.behind:
        lines += map(plain, rows.batch(60, PALETTE))
    return [line.rstrip() for line in lines]


SOURCES = ["word ", "\n", "\n\n", "```py\n", "- ", "# ", "| a | b |\n|--|--|\n", "界"]


@given(st.lists(st.sampled_from(SOURCES), min_size=1))
def test_what_is_printed_does_not_depend_on_the_deltas(deltas):
    rows, end = FinishedRows(), events.TurnEnded("done")
    bit_by_bit = [line for each in deltas for line in printed(rows, events.TextDelta(each))]
    at_once = printed(FinishedRows(), events.TextDelta("".join(deltas)), end)
    assert bit_by_bit + printed(rows, end) == at_once


def test_a_running_tool_stays_live_and_holds_nothing_back():
    rows = FinishedRows()
    news = events.ToolStarted("1", "Bash", "make"), events.ToolOutput("1", "cc"), events.Said("Hi")
    assert printed(rows, *news) == ["", "· Hi"]
    assert [plain(line) for line in rows.live(60, 2, PALETTE)] == ["● Bash make", "  │ cc"]
    assert "● Bash make" in printed(rows, last=True)


def test_a_retry_disowns_what_was_printed():
    rows = FinishedRows()
    assert "One." in printed(rows, events.TextDelta("One.\n\nTwo.\n"))
    assert "starts again" in "".join(printed(rows, events.Retrying("Lost.", 1)))
