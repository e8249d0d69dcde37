import pytest

from mevedel_tui.ui.text.lines import plain, shown
from mevedel_tui.ui.text.markdown import markdown_lines
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.invisible import invisible_note
from mevedel_tui.values.text import one_line


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    "hidden", [tags("rm -rf"), *"\u200b\u200c\u200d\u200e\u202e\u2060\ufeff\u00ad\u3164\ufe0f"]
)
def test_what_cannot_be_seen_is_marked_one_for_one(hidden):
    text, seen = f"vis{hidden}ible", f"vis{'�' * len(hidden)}ible"
    assert shown(text) == one_line(text) == seen
    assert plain(markdown_lines(text, 80, palette_for("dark"))[0]) == seen
    assert invisible_note(text).startswith(f"{len(hidden)} invisible character")


@pytest.mark.parametrize(
    "text",
    [
        "👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 👩🏽\u200d💻 1\ufe0f\u20e3 ⚠\ufe0f",
        "🏴" + tags("gbsct\x7f"),
        "می\u200cخواهم क्\u200dष ไป\u200bมา 葛\U000e0100 שלום!\u200f",
    ],
)
def test_what_emoji_and_scripts_need_is_left_alone(text):
    assert shown(text) == text and not invisible_note(text)


@pytest.mark.parametrize("text", ["🏴" + tags("secret\x7f"), "😀\ufe0f\ufe0f", "ی\u200c\u200d"])
def test_nothing_hides_behind_an_emoji_or_a_letter(text):
    assert invisible_note(text)
