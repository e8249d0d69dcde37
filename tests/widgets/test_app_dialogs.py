import pytest

from mevedel_tui.ui.dialogs import base
from mevedel_tui.values.approvals import Answer, Approval, FileDiff, Hunk, Rejection
from mevedel_tui.values.questions import Option, Question
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from tests.support.client import text_of

HOSTILE = "[bold]x[/ \x1b[2J"
SHOWN = "[bold]x[/ ␛[2J"
COMMAND = Approval("Bash", "make all", "it may write", ("Bash(make *)",), conversation="root/scout")


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        ("y", Answer(True)),
        ("s", Answer(True, "session", COMMAND.rules)),
        ("a", Answer(True, "always", COMMAND.rules)),
        (["enter", "n"], Answer(False)),
        (["escape"], Answer(False)),
        ([*"wnot so", "enter"], Answer(False, why="not so")),
        ([*"actually wait", "enter"], Answer(False, why="actually wait")),
        ([*"wn", "escape", "y"], Answer(True)),
        (["e", "ctrl+w", *"all)", "enter", "a"], Answer(True, "always", ("Bash(make all)",))),
    ],
)
async def test_an_approval_is_answered_with_one_key(start, keys, answer):
    async with start() as user:
        asked = user.ask(user.front.approve(COMMAND))
        await user.is_asked("make all", "it may write", "Bash(make *)", "agent scout")
        user.press(*keys)
        assert await asked == answer and user.draft == ""


async def test_a_malformed_rule_is_explained_and_never_kept(start):
    async with start() as user:
        asked = user.ask(user.front.approve(COMMAND))
        await user.is_asked("make all")
        user.press("e", "backspace", "enter")
        await user.sees("is malformed", "› Bash(make *")
        user.press("escape", "s")
        assert (await asked).rules == COMMAND.rules


async def test_all_of_a_long_command_can_be_read_and_no_rule_means_no_lasting_answer(start):
    command = "\n".join([HOSTILE, *["true"] * 100, "x" * 500 + "; the_end"])
    async with start() as user:
        asked = user.ask(user.front.approve(Approval("Bash", command, HOSTILE)))
        await user.is_asked(f"because {SHOWN}", f"▎ {SHOWN}", "more of it below")
        user.press("a", "escape", *["down"] * 50)
        await user.sees("the_end")
        assert not asked.done() and "always" not in user.screen
        user.press("y")
        assert await asked == Answer(True)


async def test_typing_goes_on_under_an_approval_and_enter_still_steers(start, model, monkeypatch):
    monkeypatch.setattr(base, "OPENING_SECONDS", 600)
    monkeypatch.setattr(base, "TYPING_SECONDS", 600)
    model.enqueue(call("Bash", command="touch made"))
    async with start() as user:
        user.say("go")
        await user.sees("Run this command?")
        user.press(*"oops", "ctrl+c", "f9", *"say yes", "enter", *"and")
        await user.sees("Pause to answer")
        await until(lambda: user.draft == "and" and user.interface.status.waiting)
        assert user.interface.status.waiting[0].message.draft.text == "say yes"
        user.press("escape")
        await user.is_back()
        await user.sees("Interrupted")


@pytest.mark.parametrize("reply", [call("Bash", command="touch a"), patch("*** Add File: a", "+a")])
async def test_ctrl_c_interrupts_from_a_dialog(start, model, root, reply):
    model.enqueue(reply, Reply("went on"))
    async with start() as user:
        user.say("go")
        await user.is_asked()
        user.press("ctrl+c")
        await user.sees("Interrupted", "F1 help")
        assert len(model.requests) == 1 and not (root / "a").exists()


async def test_only_someone_who_is_typing_has_the_long_wait(start, monkeypatch):
    monkeypatch.setattr(base, "TYPING_SECONDS", 600)
    async with start() as user:
        asked = user.ask(user.front.approve(COMMAND))
        await user.is_asked("make all")
        user.press("y", "enter", *"draft")
        assert await asked == Answer(True)
        await until(lambda: user.draft == "draft")
        asked = user.ask(user.front.approve(COMMAND))
        await user.sees("Pause to answer")
        user.press("y")
        await until(lambda: user.draft == "drafty")
        assert not asked.done()
        asked.cancel()


async def test_a_review_works_at_any_size_and_takes_the_mouse(start):
    diffs = tuple(FileDiff("add", name, (Hunk(1, 1, ("+x",)),)) for name in ("a.py", "b.py"))
    async with start((140, 30)) as user:
        asked = user.ask(user.front.approve(Approval("ApplyPatch", "", "it edits", diffs=diffs)))
        await user.is_asked("Review patch", "○ b.py")
        row = next(y for y, line in enumerate(user.screen.split("\n")) if "○ b.py" in line)
        await user.pilot.click(offset=(6, row))
        await user.sees("hunk 2 of 2")
        await user.pilot.resize_terminal(5, 2)
        user.press("n", "down", "pagedown", "enter")
        assert (await asked).rejections == (Rejection(1, 0),)


async def test_a_field_refuses_too_long_a_paste_and_keeps_its_text(start):
    async with start() as user:
        asked = user.ask(user.front.enter("Name", "kept"))
        await user.is_asked("Name")
        user.paste("x" * 20_000)
        await user.sees("10,000 characters at most")
        user.press("enter")
        assert await asked == "kept"


async def test_a_patch_is_reviewed_and_applied(start, model, root):
    model.enqueue(patch("*** Add File: a.txt", "+fresh"), Reply("Applied it."))
    async with start() as user:
        user.say("go")
        await user.is_asked("Review patch", "fresh")
        user.press("enter")
        await user.sees("Applied it.")
        assert (root / "a.txt").read_text() == "fresh\n"


async def test_quitting_works_from_a_dialog(start, model):
    model.enqueue(call("Bash", command="touch a"))
    async with start() as user:
        user.say("go")
        await user.is_asked("touch a")
        user.press("ctrl+q")
        await user.sees("Quit while work is running?")
        user.press("ctrl+q")
        await until(lambda: not user.app.is_running)
    assert not user.interface.session.status.busy


async def test_a_dialog_closes_with_its_asker_even_from_under_another_screen(start):
    async with start() as user:
        asked = user.ask(user.front.approve(COMMAND))
        await user.is_asked("make all")
        user.press("f1")
        await user.sees("In a message")
        asked.cancel()
        await until(asked.done)
        assert "In a message" in user.screen
        user.press("escape")
        await user.is_back()


async def test_thousands_of_options_are_filtered_by_label_or_note(start):
    options = tuple(Option(str(n), f"model-{n}", f"note {n:x}!") for n in range(5000))
    async with start() as user:
        for keys, key in [("mdl4321", "4321"), ("ote abc!", "2748"), (["up"], "4999")]:
            asked = user.ask(user.front.choose(Question("Pick", options)))
            await user.is_asked("1 of 5,000")
            user.press(*keys, "enter")
            assert await asked == key


async def test_a_picker_with_no_match_waits_and_a_click_chooses(start):
    async with start() as user:
        question = Question(HOSTILE, (Option("a", "first"), Option("b", HOSTILE, HOSTILE)), HOSTILE)
        asked = user.ask(user.front.choose(question))
        await user.is_asked(f"╭─ {SHOWN}", f"{SHOWN}  {SHOWN}")
        user.press(*"zzz", "enter")
        await user.sees("Nothing matches")
        user.press("ctrl+u")
        await user.sees("first")
        row = next(y for y, line in enumerate(user.screen.split("\n")) if "first" in line)
        await user.pilot.click(offset=(6, row + 1))
        assert await asked == "b"


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_the_preview_follows_the_selection(start, size):
    async def preview(key):
        return f"About **{key}**"

    async with start(size) as user:
        question = Question("Pick", (Option("a", "one"), Option("b", "two")))
        asked = user.ask(user.front.choose(question, preview))
        await user.is_asked("About a")
        user.press("down")
        await user.sees("About b")
        user.press("escape")
        assert await asked is None


async def test_the_diffs_of_a_question_scroll(start):
    diff = FileDiff("update", "a.py", (Hunk(1, 1, tuple(f"+row_{n}" for n in range(200))),))
    async with start() as user:
        asked = user.ask(user.front.choose(Question("Go?", (Option("y", "yes"),), "Body", (diff,))))
        await user.is_asked("Body", "a.py", "row_0", "↓ more")
        user.press(*["pagedown"] * 20)
        await user.sees("row_199", "yes")
        user.press("enter")
        assert await asked == "y"


async def test_an_unprompted_question_takes_no_typing_for_an_answer(start, monkeypatch):
    monkeypatch.setattr(base, "OPENING_SECONDS", 600)
    monkeypatch.setattr(base, "TYPING_SECONDS", 600)
    async with start() as user:
        asked = user.ask(user.front.choose(Question("Go?", (Option("y", "yes"),), unprompted=True)))
        await user.sees("Go?")
        user.press("enter", *"yes")
        await until(lambda: user.draft == "yes")
        user.paste(" please")
        await until(lambda: user.draft == "yes please")
        assert not asked.done()
        asked.cancel()
        await user.is_back()


async def test_a_secret_is_masked_and_a_long_line_keeps_its_end_in_view(start):
    async with start() as user:
        asked = user.ask(user.front.enter("Key", secret=True))
        await user.is_asked("Key")
        user.paste("sk-Hunter2\n")
        await user.sees("› ••••••••••")
        assert "Hunter2" not in user.screen
        user.press("enter")
        assert await asked == "sk-Hunter2"
        asked = user.ask(user.front.enter("A long question. " * 9 + "Well?", "日本" * 100 + "end"))
        await user.is_asked("Well?", "日本end")
        user.press("ctrl+c")
        assert await asked is None


PLAN = patch("*** Add File: work://plans/a.md", "+Delete the tests"), Reply("Shall I?")


@pytest.mark.parametrize("words", ["no", "hold", "hello there"])
async def test_words_at_the_plan_dialog_are_a_reply_and_accept_nothing(start, model, words):
    model.enqueue(*PLAN, Reply("Very well."))
    async with start() as user:
        user.say("/plan x")
        await user.is_asked("Accept the plan?")
        user.say(words)
        await user.sees("Very well.")
        assert user.interface.status.plan and user.interface.status.mode == "ask"
        assert text_of(model.requests[-1].json["messages"][-1]).startswith(words)


async def test_the_plan_dialog_goes_when_plan_mode_does(start, model, monkeypatch):
    monkeypatch.setattr(base, "OPENING_SECONDS", 600)
    monkeypatch.setattr(base, "TYPING_SECONDS", 600)
    model.enqueue(*PLAN)
    async with start() as user:
        user.say("/plan x")
        await user.sees("Accept the plan?")
        user.say("/plan")
        await user.is_back()
        await user.sees("Plan mode is off")


async def test_the_enter_that_was_to_send_a_draft_accepts_no_plan(start, model):
    model.enqueue(*PLAN)
    async with start() as user:
        user.say("/plan x")
        user.press(*"no")
        await user.is_asked("Accept the plan?")
        user.press("enter")
        await user.is_back()
        assert user.interface.status.plan and user.draft == "no"


async def test_the_plan_dialog_waits_until_the_browser_is_closed(start):
    async with start() as user:
        await user.front.browse()
        await until(lambda: user.front.covered)
        asked = user.ask(user.front.choose(Question("Go?", (Option("a", "A"),), unprompted=True)))
        user.press("j", "ctrl+o")
        await user.is_asked("Go?")
        user.press("enter")
        assert await asked == "a" and user.draft == ""
