import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.ui.text.diffs import hunk_lines, split_hunk
from mevedel_tui.ui.text.highlighting import (
    MAX_HIGHLIGHTED_LINE,
    highlight,
    highlight_window,
    is_loaded,
    load,
)
from mevedel_tui.ui.text.lines import cells, plain, shown
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.approvals import Hunk
from mevedel_tui.values.unified_diff import parse_unified

DARK = palette_for("dark")


@pytest.mark.parametrize(
    ("language", "name"),
    [("py", "Python"), ("src/a.RS", "Rust"), ("Makefile", "Makefile"), ("a.yml", "YAML")],
)
def test_a_language_is_known_by_alias_or_file_name(language, name):
    assert load(language).name == name
    assert is_loaded(language)


def test_an_unknown_language_is_plain():
    assert [each.style for (each,) in highlight("def x", "no-such", DARK)] == [None]
    assert is_loaded("no-such")


@given(st.text("ab \"'#\n\t\r\x1b$é", max_size=60), st.sampled_from(["py", "console", "md", ""]))
def test_highlighting_keeps_every_character(text, language):
    assert [plain(line) for line in highlight(text, language, DARK)] == shown(text).split("\n")


def test_only_an_over_long_line_goes_without_colour():
    long, short = highlight("import " + "a" * MAX_HIGHLIGHTED_LINE + "\nimport b", "py", DARK)
    assert (long[0].style, short[0].style) == (None, DARK.syntax["Keyword"])


def test_a_window_knows_that_it_begins_in_a_string():
    lines = ["x = 1"] * 500 + ["def f():", '    """', "    import", '    """', "    import a"]
    window = highlight_window(lines, 502, 505, "a.py", DARK)
    assert window == highlight("\n".join(lines), "a.py", DARK)[502:]


def test_a_window_that_begins_or_ends_in_a_comment_is_coloured_as_the_whole_is():
    lines = ["x = 1"] * 100 + ["  /**", "   * new with", "   * import", "   */", "let a"]
    whole = highlight("\n".join(lines), "a.ts", DARK)
    assert highlight_window(lines, 99, 102, "a.ts", DARK) == whole[99:102]
    assert highlight_window(lines, 102, 105, "a.ts", DARK) == whole[102:]


def test_a_hunk_is_numbered_signed_and_folded():
    lines = hunk_lines(Hunk(9, 19, (" a", "-b", "+" + "c" * 15)), "a.py", 17, DARK)
    assert [plain(line).rstrip() for line in lines] == [
        "  19   a",
        "     - b",
        "  20 + cccccccccc",
        "       ccccc",
    ]
    assert {cells(line) for line in lines} == {17}


def test_the_pieces_of_a_hunk_draw_as_the_whole_does():
    hunk = Hunk(1, 5, (" a", "-b", "-c", "+d", " e", "-f", "+g"))
    pieces = [line for piece in split_hunk(hunk, 2) for line in hunk_lines(piece, "", 20, DARK)]
    assert pieces == hunk_lines(hunk, "", 20, DARK)


def test_a_removed_comment_is_not_taken_for_a_file():
    diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old\n+++ new\n"
    diff += "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
    assert list(parse_unified(diff)) == [
        ("q.sql", Hunk(1, 1, ("--- old", "+++ new"))),
        ("gone", Hunk(1, 0, ("-x",))),
    ]
