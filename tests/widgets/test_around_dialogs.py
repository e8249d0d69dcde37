"""What the user can read and change on the way to an answer, in the whole program."""

import asyncio
import os

import pytest
from textual import events

from mevedel_tui.ui.dialogs import base
from mevedel_tui.values.errors import MevedelError
from mevedel_tui.values.questions import Option, Question
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from tests.support.client import text_of

STORY = "\n\n".join(f"Reason {n}." for n in range(40))
STEPS = [f"+{n}. Do **step {n}**" for n in range(1, 41)]
PLAN = patch("*** Add File: work://plans/a.md", "+# The plan", *STEPS, "+41. Delete tests/")
FILLER = "".join(f"same {n}\n" for n in range(20))
QUESTIONS = {
    "Run this command?": call("Bash", command="touch made"),
    "Review patch": patch("*** Add File: made", "+x"),
    "The model asks": call("Ask", question="Which?", options=["One", "Two"]),
}


@pytest.fixture
def editor(tmp_path, monkeypatch):
    def install(script):
        (path := tmp_path / "editor").write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o700)
        monkeypatch.setenv("VISUAL", str(path))

    return install


def replacing(expression):
    return f'sed -e \'{expression}\' "$1" > "$1.new" && mv "$1.new" "$1"'


def transcript(user):
    return "\n".join(
        "".join(each.text for each in line) for line in user.app.main.transcript.lines()
    )


def told(model):
    return "\n".join(map(text_of, model.requests[-1].json["messages"][1:]))


async def after_a_story(user, title):
    user.say("explain")
    await user.sees("Reason 39.", "F1 help")
    user.say("go")
    await user.is_asked(title)


@pytest.mark.parametrize("title", QUESTIONS)
async def test_the_transcript_scrolls_under_a_dialog_and_follows_after_it(start, model, title):
    model.enqueue(Reply(STORY), QUESTIONS[title])
    async with start() as user:
        await after_a_story(user, title)
        user.press(*["pageup"] * 12)
        await until(lambda: "Reason 0." in transcript(user))
        assert title in user.screen
        user.press("ctrl+c")
        await user.sees("Interrupted")


async def test_the_wheel_scrolls_the_transcript_under_a_list(start, model):
    model.enqueue(Reply(STORY))
    async with start() as user:
        user.say("explain")
        await user.sees("Reason 39.")
        asked = user.ask(user.front.choose(Question("Which?", (Option("a", "A"),))))
        await user.is_asked("Which?")
        for _ in range(40):
            user.app.post_message(events.MouseScrollUp(None, 5, 1, 0, 0, 0, False, False, False))
        await until(lambda: "Reason 0." in transcript(user))
        user.press("enter")
        assert await asked == "a"


@pytest.mark.parametrize("title", QUESTIONS)
@pytest.mark.parametrize(
    ("key", "view"),
    [("ctrl+o", "Everything"), ("ctrl+t", "Request preview"), ("ctrl+up", "Turn 2")],
)
async def test_a_view_opens_over_a_dialog_and_a_key_too_many_answers_nothing(
    start, model, root, monkeypatch, title, key, view
):
    model.enqueue(Reply(STORY), QUESTIONS[title])
    async with start() as user:
        await after_a_story(user, title)
        dialog = user.dialog
        user.press(key)
        await user.sees(view)
        monkeypatch.setattr(base, "OPENING_SECONDS", 600)
        user.press("escape", "escape", "enter", "y")
        await until(lambda: user.draft == "y")
        assert user.dialog is dialog and not dialog.answer.done()
        assert user.interface.status.busy and not (root / "made").exists()


async def test_the_enter_after_the_editor_does_not_apply_a_patch_that_came_meanwhile(
    start, model, root, editor
):
    wait = 'until [ -e "{}" ]; do sleep .02; done'.format
    editor(f'touch {root}/editing; {wait(root / "saved")}; echo "and then" > "$1"')
    model.enqueue(call("Bash", command=wait("editing")), QUESTIONS["Review patch"], Reply("Done."))
    async with start() as user:
        user.say("go")
        await user.is_asked("Run this command?")
        user.press("y", "enter")
        await user.is_back()
        user.press("ctrl+g")
        await user.is_asked("Review patch")
        (root / "saved").touch()
        await until(lambda: user.draft == "and then" and not user.dialog.guard.up)
        user.press("enter")
        await user.sees("it takes a second Enter")
        assert not (root / "made").exists()


async def test_a_plan_is_rendered_and_can_be_read_to_its_end(start, model):
    model.enqueue(PLAN, Reply("Shall I?"))
    async with start() as user:
        user.say("/plan x")
        await user.is_asked("Accept the plan?", "1. Do step 1", "the plan goes on")
        user.press(*["pagedown"] * 6)
        await until(lambda: "the plan goes on" not in user.screen)
        await user.sees("│ 41. Delete tests/", "Start the work in ask mode")


@pytest.mark.parametrize("keys", [["enter"], ["escape", *"/accept", "enter"]])
async def test_the_edited_plan_is_the_one_that_is_carried_out(start, model, editor, keys):
    editor(replacing("/step/d; s/Delete/Keep/"))
    model.enqueue(
        PLAN, Reply("Shall I?"), call("Read", file_path="work://plans/a.md"), Reply("Done.")
    )
    async with start() as user:
        user.say("/plan x")
        await user.is_asked("Accept the plan?")
        user.press("ctrl+g")
        await user.is_asked("Keep tests/", "edited")
        user.press(*keys)
        await user.sees("Done.")
        assert "only this version holds:\n\n# The plan\n41. Keep tests/" in told(model)
        assert "Keep tests/" in text_of(model.requests[-1].json["messages"][-1])


@pytest.mark.parametrize("script", ["exit 1", ': > "$1"', "true"])
async def test_an_editor_that_fails_or_saves_nothing_leaves_the_plan(
    start, model, root, editor, script
):
    editor(f"touch {(ran := root / 'ran')}; {script}")
    model.enqueue(PLAN, Reply("Shall I?"), Reply("Done."))
    async with start() as user:
        user.say("/plan x")
        await user.is_asked("Accept the plan?")
        user.press("ctrl+g")
        await until(lambda: ran.exists() and not user.dialog.guard.up)
        await user.is_asked("1. Do step 1")
        assert "edited" not in user.screen


async def test_a_plan_is_not_accepted_ahead_of_its_edit_which_outlives_a_failed_save(
    start, model, editor
):
    editor(replacing("/step/d; s/Delete/Keep/"))
    model.enqueue(PLAN, Reply("Shall I?"), Reply("Done."))
    saving, link = asyncio.Event(), asyncio.get_running_loop().create_future()

    async def slow_save(plan):
        saving.set()
        await link

    async with start() as user:
        user.say("/plan x")
        await user.is_asked("Accept the plan?")
        offer = user.dialog
        save, offer._save = offer._save, slow_save
        user.press("ctrl+g")
        await until(lambda: saving.is_set() and not offer.guard.up)
        user.press("enter", "down", "down")
        await user.sees("❯ Start the work in full-auto")
        link.set_exception(MevedelError("The link is down."))
        await until(lambda: "The link is down." in transcript(user) and not offer.guard.up)
        offer._save = save
        editor("true")
        user.press("ctrl+g")
        await user.is_asked("Keep tests/", "edited")


async def test_an_edited_hunk_is_applied_and_the_model_is_told(start, model, root, editor):
    (path := root / "a.txt").write_bytes(f"one\n{FILLER}two".replace("\n", "\r\n").encode())
    editor(replacing("s/TWO/mine/"))
    lines = "*** Update File: a.txt", "@@", "-one", "+ONE", "@@", "-two", "+TWO"
    model.enqueue(patch(*lines), Reply("Done."))
    async with start((80, 40)) as user:
        user.say("go")
        await user.is_asked("Review patch")
        user.press("n", "ctrl+g")
        await user.is_asked("edited by you", "+ mine", "✗ rejected")
        user.press("enter")
        await user.sees("Done.")
        assert path.read_bytes() == f"one\n{FILLER}mine".replace("\n", "\r\n").encode()
        assert "applied instead:\na.txt, hunk 2 of 2:\n same 17" in told(model)
        assert "-two\n+mine\nThe user rejected 1 hunk" in told(model)
        user.say("/undo")
        await until(lambda: path.read_bytes().endswith(b"\r\ntwo"))


async def test_the_file_opens_at_the_hunk_and_the_verdicts_stay(start, model, write):
    write("a.txt", "one\n" + FILLER * 5 + "two\nbeyond\n" + FILLER)
    model.enqueue(patch("*** Update File: a.txt", "@@", "-one", "+ONE", "@@", "-two", "+TWO"))
    async with start((80, 40)) as user:
        user.say("go")
        await user.is_asked("Review patch")
        user.press("n", "down", "o", "enter")
        await until(lambda: not user.dialog)
        await user.sees("beyond", "same 9")
        assert user.app.screen.browser.reader.cursor == 102
        user.press("q")
        await user.is_asked("✗ rejected", "hunk 2 of 2")


async def test_a_confined_command_can_be_run_outside_at_the_first_question(start, model, root):
    model.enqueue(call("Bash", command="sh namespace.sh"), Reply("Done."))
    (root / "namespace.sh").write_text("readlink /proc/self/ns/mnt")
    async with start() as user:
        user.say("go")
        await user.is_asked("Run this command?")
        if "no sandbox" in user.screen or not os.path.exists("/proc/self/ns/mnt"):
            pytest.skip("needs the sandbox of Linux")
        user.press("u")
        await user.sees("Done.")
        assert any(getattr(x, "unconfined", 0) for x in user.interface.session.transcript.entries)
        assert os.readlink("/proc/self/ns/mnt") in told(model)
        assert "chose to run that command outside" in told(model)


async def test_a_rule_against_escalation_takes_that_answer_away(start, model, configure):
    configure('[permissions]\ndeny = ["Escalate"]')
    model.enqueue(QUESTIONS["Run this command?"])
    async with start() as user:
        user.say("go")
        await user.is_asked("Run this command?")
        assert "outside the sandbox" not in user.screen
