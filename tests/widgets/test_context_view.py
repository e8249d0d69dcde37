"""`/context` in the real app."""

from testkit.screens import at_the_screen
from testkit.scripted_server import Reply
from testkit.scripting import call, until


def row_of(user, label):
    return next(row for row in user.screen.splitlines() if f"■ {label}" in row)


async def test_one_key_drops_and_restores_what_the_welcome_view_names(root, model, write):
    write("AGENTS.md", "Be [bold]brief[/bold].\x1b[31m\n")
    async with at_the_screen(root) as user:
        await user.sees("Loaded AGENTS.md")
        user.say("/context")
        await user.sees("Be [bold]brief[/bold].")
        user.press("d")
        await until(lambda: "dropped" in row_of(user, "AGENTS.md"))
        user.press("d", "p")
        await until(lambda: "pinned" in row_of(user, "AGENTS.md"))
        user.press("slash", *"glob", "enter")
        await user.sees("1 item", "List files", "Esc back")
        user.press("b")
        await user.sees("needs a terminal")


async def test_beside_the_transcript_it_follows_the_turn_and_the_files(root, model, write):
    write("a.txt", "one\n")
    model.enqueue(Reply("Seen."))
    async with at_the_screen(root, (130, 40)) as user:
        user.press("f2")
        await user.sees("b beside")
        user.press("b")
        await user.is_back()
        user.say("look at @file:a.txt please")
        await user.sees("■ attachments", "Seen.")
        write("a.txt", "two\n")
        await user.sees("stale")


async def test_a_wide_terminal_shows_it_unasked_and_a_click_opens_an_item(root, model, write):
    write("a.txt", "the text of a\n"), write("b.txt", "b\n")
    model.enqueue(Reply("Seen."))
    async with at_the_screen(root, (180, 40)) as user:
        await user.sees("Ctrl+O")
        assert "■ tools" not in user.screen
        user.say("look at @file:a.txt please")
        await user.sees("■ attachments", "Seen.")
        user.press(*"@file:b.txt ")
        await user.sees("Mentions", "cost unknown")  # the tray's heading has made room
        rows = user.screen.splitlines()
        await user.pilot.click(
            offset=(150, next(y for y, r in enumerate(rows) if "│   a.txt" in r))
        )
        await user.is_asked("the text of a")
        user.press("b")
        await user.is_back()
        await until(lambda: "■ tools" not in user.screen)


async def test_a_setting_keeps_it_away(root, model, configure):
    configure("[context]\nbeside = false\n")
    model.enqueue(Reply("Seen."))
    async with at_the_screen(root, (180, 40)) as user:
        user.say("hello")
        await user.sees("Seen.")
        assert not user.app.main.query("ContextPanel")


async def test_a_call_that_fails_at_once_still_names_its_file(root, model, write):
    write("a.txt", "one\n")
    model.enqueue(call("Edit", file_path="a.txt", old_string="two", new_string="2"), Reply("No."))
    async with at_the_screen(root) as user:
        user.say("edit")
        await user.sees("✗ Edit a.txt")


async def test_messages_and_tools_are_named_as_a_user_would_name_them(root, model, write):
    write("a.txt", "one\n")
    model.enqueue(call("mcp__tracker__get_issue"), Reply("## A **fine** `file`"))
    async with at_the_screen(root, (140, 40)) as user:
        user.say("see @a.txt now")
        await user.sees("tracker:get_issue", "A fine file")
        user.press("ctrl+t")
        await user.is_asked("You: see @a.txt now", "Assistant: A fine file")


async def test_the_browser_marks_the_lines_that_the_model_has_seen(root, model, write):
    write("a.txt", "one\ntwo\nthree\n")
    model.enqueue(Reply("Seen."))
    async with at_the_screen(root, (120, 30)) as user:
        user.say("look at @file:a.txt#L2-2 please")
        await user.sees("Seen.")
        await user.front.browse("a.txt", 1)
        await user.sees("1   one", "2┃  two", "3   three")
