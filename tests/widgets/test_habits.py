"""What people type without looking, in the whole program."""

from testkit.screens import at_the_screen
from testkit.scripted_server import Reply
from testkit.scripting import until


async def test_a_second_undo_is_not_typed_onto_the_message_that_the_first_gave_back(root, model):
    async with at_the_screen(root) as user:
        for word in ("first", "second"):
            model.enqueue(Reply(f"Did the {word}."))
            user.say(word)
            await user.sees(f"Did the {word}.")
            await until(lambda: not user.interface.status.busy)
        for word in ("second", "first"):
            user.say("/undo")
            await until(lambda word=word: user.draft == word)
        assert len(model.requests) == 2
        user.press("x", "/")
        await until(lambda: user.draft == "firstx/")


async def test_enter_after_a_typed_backslash_starts_a_line_and_after_a_pasted_one_sends(
    root, model
):
    async with at_the_screen(root) as user:
        user.say("one\\")
        await until(lambda: user.draft == "one\n")
        user.paste("C:\\")
        await until(lambda: user.draft == "one\nC:\\")
        user.press("enter")
        await until(lambda: model.requests)
        assert model.requests[0].json["messages"][-1]["content"] == "one\nC:\\"


async def test_the_list_of_modes_opens_on_the_one_in_use(root, model):
    async with at_the_screen(root, mode="edits") as user:
        user.say("/mode")
        await user.is_asked("❯ edits")


async def test_the_empty_composer_says_how_to_steer_a_turn_and_to_retry_a_failed_one(root, model):
    model.enqueue(Reply("No.", status=400), Reply("word " * 500, rate=20))
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("/retry to send the request again")
        user.say("/retry")
        await user.sees("Enter steers this turn, Alt+Q queues")
        user.press("escape")
        await user.sees("@ attaches")


async def test_a_compaction_that_is_interrupted_says_so(root, model):
    model.enqueue(Reply("Hello."), Reply("word " * 500, rate=20))
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("Hello.", "F1 help")
        user.say("/compact")
        await user.sees("Summarising")
        user.press("escape")
        await user.sees("Interrupted.")
