"""What the inline front prints, and when."""

from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.inline.finished_rows import FinishedRows
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values import events
from tests.support.transcripts import result

PALETTE = palette_for("terminal")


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


def test_a_call_that_ends_early_is_printed_after_those_before_it():
    rows = FinishedRows()
    first, second = (events.Logged(result("Read", each, "x", call_id=each)) for each in "ab")
    assert printed(rows, *(events.ToolStarted(each, "Read", each) for each in "ab"), second) == []
    assert printed(rows, first) == ["", "▸ Read a", "▸ Read b"]


def test_a_retry_disowns_what_was_printed():
    rows = FinishedRows()
    assert "One." in printed(rows, events.TextDelta("One.\n\nTwo.\n"))
    assert "starts again" in "".join(printed(rows, events.Retrying("Lost.", 1)))
