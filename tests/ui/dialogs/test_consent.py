import asyncio
import random

import pytest

from mevedel_tui.inline.view import dialog_lines
from mevedel_tui.ui.dialogs import consent
from mevedel_tui.ui.dialogs.approval import CallApproval
from mevedel_tui.ui.dialogs.picker import Picker
from mevedel_tui.ui.dialogs.review import PatchReview
from mevedel_tui.ui.dialogs.text_entry import TextEntry
from mevedel_tui.ui.keys import keys_in
from mevedel_tui.ui.presses import Key, Pasted
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.approvals import Answer, Approval, FileDiff, Hunk, Rejection
from mevedel_tui.values.questions import Option, Question

LOOKS = Keymap({}), palette_for("dark")
DIFFS = (FileDiff("update", "a.py", (Hunk(1, 1, ("-a", "+b")), Hunk(9, 9, ("-c", "+日本")))),)
OPTIONS = (Option("", "Leave them unused"), Option("trust", "Trust this content", "runs programs"))
WORDS = """no way actually wait yes you a I hold hello nah ya stop ew why what any all say law just
    keep it's Never 不要 ¿qué? hmm 2 yay ask see edit"""


def approval():
    return CallApproval(Approval("Bash", "make", "it may write", ("Bash(make)",)), *LOOKS)


def review():
    return PatchReview(Approval("ApplyPatch", "", "it edits", diffs=DIFFS), *LOOKS)


async def typed(dialog, text):
    for key in keys_in(text):
        await dialog.take(key)
    return dialog


@pytest.mark.parametrize("opened", [approval, review])
async def test_no_sentence_is_consent_and_each_reaches_the_model_whole(opened):
    chance = random.Random(12)
    for _ in range(300):
        sentence = " ".join(chance.choices(WORDS.split(), k=chance.randint(1, 4)))
        if len(sentence) == 1:
            continue
        dialog, now = opened(), 0
        for key in keys_in(f"{sentence}\r"):
            now += chance.uniform(0, consent.ALONE_SECONDS)
            await dialog.take(Key(key.name, key.text, now))
        if not dialog.answer.done():  # it began with the key that rejects one hunk
            await dialog.take(Key("escape"))
        answer = dialog.answer.result()
        assert not answer.allowed and answer.why.removeprefix("Hunk 1 of a.py: ") == sentence


@pytest.mark.parametrize(("keys", "scope"), [("y", "once"), ("yy", "once"), ("a", "always")])
async def test_a_letter_alone_answers_after_a_pause(monkeypatch, keys, scope):
    monkeypatch.setattr(consent, "ALONE_SECONDS", 0)
    monkeypatch.setattr(consent, "LASTING_SECONDS", 0)
    answer = await (await typed(approval(), keys)).answer
    assert (answer.allowed, answer.scope) == (True, scope)


async def test_enter_spares_the_pause_and_backspace_takes_the_letter_back():
    assert (await typed(approval(), "y\r")).answer.result() == Answer(True)
    assert not (await typed(approval(), "y\x7f\r")).answer.done()


async def test_the_enter_that_ends_an_interrupted_sentence_applies_no_patch():
    (dialog := review()).hold(typing=True)
    assert not (await typed(dialog, "\r")).answer.done()
    assert "second Enter" in "".join(part.text for part in dialog.footer([], 80))
    assert (await typed(dialog, "\r")).answer.result() == Answer(True)


async def test_keys_in_a_row_still_work_in_a_review():
    (dialog := review()).sheet(80, 24)
    await typed(dialog, "jwalso no\r\r")
    assert dialog.answer.result() == Answer(True, rejections=(Rejection(0, 1, "also no"),))


async def test_a_paste_is_a_reason():
    dialog = approval()
    await dialog.take(Pasted("y"))
    assert (await typed(dialog, "\r")).answer.result() == Answer(False, why="y")


@pytest.mark.parametrize("opened", [approval, review])
async def test_words_go_to_the_composer_when_the_question_is_withdrawn(opened):
    dialog, given = await typed(opened(), "no way"), []
    dialog.give_back = given.append
    dialog.answer.cancel()
    await asyncio.sleep(0)
    assert [press.text for press in given] == ["no way"]


@pytest.mark.parametrize(("words", "chosen"), [("no", None), ("stop", None), ("trust", "trust")])
async def test_a_confirmation_is_found_only_by_its_own_words(words, chosen):
    dialog = await typed(Picker(Question("Trust?", OPTIONS, "settings"), *LOOKS), f"{words}\r")
    assert (dialog.answer.result() if dialog.answer.done() else None) == chosen


@pytest.mark.parametrize("words", ["", "so 日本"])
async def test_every_dialog_can_be_drawn_at_any_size(words):
    async def preview(key):
        return key

    dialogs = [approval(), review(), TextEntry("Name?", *LOOKS)]
    dialogs.append(Picker(Question("Which?", OPTIONS * 9), *LOOKS, preview))
    for details in ({}, {"body": "text", "diffs": DIFFS}):
        dialogs.append(Picker(Question("Which?", OPTIONS * 9, **details), *LOOKS))
    for dialog in dialogs:
        await typed(dialog, words)
        for width in range(1, 16):
            assert all(dialog_lines(dialog, width, height) for height in range(7))


async def test_words_that_name_no_choice_go_to_the_composer():
    dialog, given = Picker(Question("Where?", OPTIONS, exact=True), *LOOKS), []
    dialog.give_back = given.append
    await typed(dialog, "hello\r\x1b")
    assert dialog.answer.result() is None and [press.text for press in given] == ["hello"]
