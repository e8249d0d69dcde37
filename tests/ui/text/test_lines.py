from hypothesis import given
from hypothesis import strategies as st
from rich.segment import Segment
from rich.style import Style

from mevedel_tui.ui.text.lines import Wrap, cells, clip, fold, plain, restyle, wrap

GRAPHEMES = ["a", "b", " ", " ", "日", "。", "e\u0301", "👩‍💻", "❤️"]
texts = st.lists(st.sampled_from(GRAPHEMES), max_size=60).map("".join)
ascii_texts = st.text("ab ", max_size=60)


def wrapped(text, width):
    return [plain(line) for line in wrap([Segment(text)], width)]


@given(texts | ascii_texts, st.integers(2, 20))
def test_wrapping_fits_and_can_be_undone(text, width):
    lines = wrap([Segment(text)], width)
    assert all(cells(line) <= width for line in lines)
    assert not any(plain(line).startswith(("\u0301", "\u200d", "💻", "\ufe0f")) for line in lines)
    spaced = (plain(line) + " " * any(isinstance(each, Wrap) for each in line) for line in lines)
    assert "".join(spaced) == text


@given(texts | ascii_texts, st.integers(2, 20))
def test_folding_keeps_every_character(text, width):
    lines = fold([Segment(text)], width)
    assert all(cells(line) <= width for line in lines)
    assert "".join(map(plain, lines)) == text


def test_code_is_folded_after_a_space_only_if_one_is_near_the_edge():
    def folded(text):
        return [plain(line) for line in fold([Segment(text)], 18)]

    assert folded("git add && git commit") == ["git add && git ", "commit"]
    assert folded("git ädd && git commit") == ["git ädd && git ", "commit"]
    assert folded("cat a/very/long/path.py") == ["cat a/very/long/pa", "th.py"]


@given(texts, st.integers(0, 20))
def test_clipping_fits_and_says_so(text, width):
    line = clip([Segment(text)], width)
    assert cells(line) <= width
    assert plain(line) == text or plain(line).endswith("…") or not width


def test_words_stay_whole():
    assert wrapped("one two three", 7) == ["one two", "three"]
    assert wrapped("één twee drie", 10) == ["één twee", "drie"]


def test_wide_text_breaks_anywhere_but_before_a_full_stop():
    assert wrapped("日本語。です", 6) == ["日本", "語。で", "す"]


def test_a_style_can_be_laid_over_part_of_a_line():
    bold, italic = Style(bold=True), Style(italic=True)
    line = restyle([Segment("ab", bold), Segment("cd")], 1, 3, italic)
    assert [each.style for each in line] == [bold, bold + italic, italic, None]
