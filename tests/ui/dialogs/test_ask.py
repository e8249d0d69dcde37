"""The model's question takes nothing for a choice but a marked option and Enter."""

import asyncio

import pytest

from mevedel_tui.inline.view import dialog_lines
from mevedel_tui.ui.dialogs.ask import AskDialog
from mevedel_tui.ui.keys import keys_in
from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.actions import Keymap

DOWN, UP = "\x0e", "\x10"  # Ctrl+N and Ctrl+P


def asking(*options, question="Which?"):
    return AskDialog(question, options or ("yes", "no"), Keymap({}), palette_for("dark"))


async def answer_to(dialog, text):
    for key in keys_in(text):
        await dialog.take(key)
    return dialog.answer.result() if dialog.answer.done() else "still open"


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        ("\r", "still open"),
        ("1", "still open"),
        ("y\r", "y"),
        ("2\r", "no"),
        ("2 of them\r", "2 of them"),
        (f"{DOWN}\r", "yes"),
        (f"{UP}\r", "no"),
        (f"{DOWN}neither\r", "neither"),
        ("\x03", None),
    ],
)
async def test_only_enter_answers_and_words_stay_words(keys, answer):
    assert await answer_to(asking(), keys) == answer


async def test_a_number_picks_nothing_among_options_that_are_numbers():
    assert await answer_to(asking("2 workers", "4 workers"), "2\r") == "2"


async def test_the_end_of_a_message_is_no_answer_and_returns_to_the_composer():
    dialog, returned = asking(), []
    dialog.give_back = returned.append
    dialog.hold(typing=True)
    assert await answer_to(dialog, "and the docs\r") == "still open"
    assert await answer_to(dialog, f"{DOWN}\r") == "yes"
    await asyncio.sleep(0)
    assert [key.text for key in returned] == ["and the docs"]


@pytest.mark.parametrize("width", [1, 5, 40])
async def test_a_long_question_fits_and_the_marked_option_comes_into_view(width):
    dialog = asking("first " * 30, "\x1b[2Jlast", question="日本語 words\x1b[2J\n" * 50)
    dialog_lines(dialog, width, 10)
    await answer_to(dialog, UP)
    lines = dialog_lines(dialog, width, 10)
    text = "".join(segment.text for line in lines for segment in line)
    assert len(lines) <= 10 and max(map(cells, lines)) <= width and "\x1b" not in text
    assert width < 40 or "❯ 2." in text


async def test_enter_is_offered_only_once_there_is_an_answer():
    def offered():
        return any("Enter answer" in plain(line) for line in dialog_lines(dialog, 80, 20))

    dialog = asking()
    assert not offered()
    await answer_to(dialog, DOWN)
    assert offered()
