import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.ui.text.diffs import hunk_lines, split_hunk
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.approvals import Hunk

DARK = palette_for("dark")


def marked(*lines, size=24, palette=DARK):
    def is_marked(style):
        grounds = palette.added_word.bgcolor, palette.removed_word.bgcolor
        return style.reverse or (style.bgcolor and style.bgcolor in grounds)

    pieces = split_hunk(Hunk(1, 1, lines), size)
    rows = [row for piece in pieces for row in hunk_lines(piece, "a.py", 200, palette)]
    return [plain(each for each in row if is_marked(each.style)) for row in rows]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (("-return opt", "+return opt.lower()"), ["", ".lower()"]),
        (("-\tmax_size = 1\r", "+\tmin_size = 1\r"), ["max", "min"]),
        (("-a = 1", "-b = 2", "+a = 3", "+b = 4", " c"), ["1", "2", "3", "4", ""]),
        (("-call(one, two)", "+log()", "+call(one, three)"), ["two", "", "three"]),
        (("-x = 1", "+x = 1  "), ["", "  "]),
        (("-  if f(a) > 1:", "+  n = 2", "+  if f(a) > n:"), ["1", "", "n"]),
        (("-今日は晴れです", "+今日は雨です"), ["晴れ", "雨"]),
        (("-import os", "+raise SystemExit"), ["", ""]),
        (("-a = 1", " b", "+a = 2"), ["", "", ""]),
    ],
)
def test_only_the_words_that_changed_are_marked(lines, words):
    assert marked(*lines) == marked(*lines, size=1) == words


def test_words_are_marked_without_colour_too():
    assert marked("-a = 1", "+a = 2", palette=palette_for("dark", no_color=True)) == ["1", "2"]


@given(st.lists(st.tuples(st.sampled_from(" +-"), st.text("ab (\t\x1b日", max_size=9)), min_size=1))
def test_marking_changes_no_text(lines):
    def text(lines):
        return [plain(row)[7:] for row in hunk_lines(Hunk(1, 1, lines), "", 80, DARK)]

    lines = tuple(map("".join, lines))
    assert text(lines) == [row for line in lines for row in text((line,))]
