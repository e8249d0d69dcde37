import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from mevedel_tui.ui.composer.wrapping import Wrapped, drawn

TEXTS = st.text("ab \n", max_size=60) | st.text("ab \n\t日é\x1b\u2028", max_size=60)


def shown(wrapped, rows):
    return [wrapped.text[row.start : row.end] for row in rows]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [""]),
        ("a\n", ["a", ""]),
        ("one two three", ["one two ", "three"]),
        ("óne two three", ["óne two ", "three"]),
        ("a abcdefghij", ["a ", "abcdefg", "hij"]),
        ("日本語の文章", ["日本語", "の文章"]),
        ("a\fb\u2028c", ["a\fb\u2028c"]),
    ],
)
def test_rows(text, rows):
    wrapped = Wrapped(text, 8)
    assert shown(wrapped, wrapped.rows_from(0)) == rows


@given(TEXTS, st.integers(6, 12))
def test_each_place_has_one_cell_and_each_cell_leads_back(text, width):
    wrapped = Wrapped(text, width)
    rows = list(wrapped.rows_from(0))
    assert list(wrapped.rows_above(rows[-1])) == rows[-2::-1]
    assert all(cell_len(drawn(line)) <= width for line in shown(wrapped, rows))
    for at in range(len(text) + 1):
        [row] = [row for row in rows if row.holds(at)]
        assert wrapped.column(at) < width
        assert wrapped.offset(row, wrapped.column(at)) == at


def test_the_window_moves_only_to_follow_the_cursor():
    wrapped = Wrapped("0\n1\n2\n3\n4", 10)
    assert shown(wrapped, wrapped.window(2, 4, 3)) == ["1", "2", "3"]
    assert shown(wrapped, wrapped.window(0, 8, 3)) == ["2", "3", "4"]
    assert shown(wrapped, wrapped.window(4, 0, 3)) == ["0", "1", "2"]
    assert shown(wrapped, wrapped.window(8, 8, 3)) == ["2", "3", "4"]


@pytest.mark.parametrize("size", [4096, 4097, 10_000])
def test_a_very_long_line_loses_nothing(size):
    wrapped = Wrapped("é" * size + "\nend", 80)
    rows = list(wrapped.rows_from(0))
    assert "".join(shown(wrapped, rows)) == "é" * size + "end"
    assert list(wrapped.rows_above(rows[-1])) == rows[-2::-1]
