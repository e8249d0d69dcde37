from hypothesis import given
from hypothesis import strategies as st
from rich.segment import Segment

from mevedel_tui.ui.status import Cell
from mevedel_tui.ui.status_line import status_line
from mevedel_tui.ui.text.chrome import boxed, hints_line
from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.options import option_rows
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.text.scroll import Scroll
from mevedel_tui.ui.tray import tray_lines
from mevedel_tui.values.questions import Option

PALETTE = palette_for("dark")
TEXT = st.text("ab 日[/", max_size=90)
WIDTH = st.integers(12, 120)


@given(TEXT, TEXT, WIDTH)
def test_a_box_is_exactly_as_wide_as_asked(one, other, width):
    labels = [Segment(one)], [Segment(other)]
    assert set(map(cells, boxed(labels, labels, labels, width, PALETTE.accent))) == {width}


@given(TEXT, TEXT, WIDTH)
def test_no_row_is_too_wide(one, other, width):
    rows = [(Cell(one), Cell("new"), Cell("~1k"), Cell(other))] * 5
    lines = [
        status_line([Cell(one)], Cell(other), [("F1", "help")], width, PALETTE),
        *tray_lines(rows, Cell("total"), width, 4, PALETTE),
        *option_rows([Option("", one, other), Option("", other)], 0, "a", width, PALETTE),
    ]
    assert max(map(cells, lines)) <= width


def test_the_last_hint_is_the_last_to_go():
    hints = [("A", "one"), ("B", "two"), ("", "unbound"), ("F1", "help")]
    shown = [plain(hints_line(hints, width, PALETTE)) for width in (30, 15, 7, 6)]
    assert shown == ["A one  B two  F1 help", "A one  F1 help", "F1 help", ""]


@given(st.lists(st.integers(1, 5)), st.lists(st.integers(-12, 12)), st.integers(1, 9))
def test_a_scroll_is_a_window_on_all_of_its_lines(sizes, moves, height):
    pieces = [[[Segment(f"{at}.{row}")] for row in range(size)] for at, size in enumerate(sizes)]
    scroll, top = Scroll(lambda _, piece=piece: piece for piece in pieces), 0
    lines = [line for piece in pieces for line in piece]
    scroll.resize(10, height)
    for rows in moves:
        scroll.move(rows)
        top = max(0, min(top + rows, len(lines) - height))
        assert scroll.window(10, height) == lines[top : top + height]
        assert bool(scroll.below) == (top + height < len(lines))


def test_a_scroll_lays_out_only_what_is_in_view():
    drawn = []
    scroll = Scroll(lambda _, at=at: drawn.append(at) or [[]] for at in range(100_000))
    scroll.to_end()
    scroll.window(80, 10)
    assert sorted(drawn) == list(range(99_990, 100_000))
