"""`/context` in the real app."""

from testkit.screens import at_the_screen
from testkit.scripted_server import Reply
from testkit.scripting import until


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
    async with at_the_screen(root, (160, 40)) as user:
        user.press("f2")
        await user.sees("b beside")
        user.press("b")
        await user.is_back()
        user.say("look at @file:a.txt please")
        await user.sees("■ a.txt", "■ Seen.")
        write("a.txt", "two\n")
        await until(lambda: "stale" in row_of(user, "a.txt"))


async def test_the_browser_marks_the_lines_that_the_model_has_seen(root, model, write):
    write("a.txt", "one\ntwo\nthree\n")
    model.enqueue(Reply("Seen."))
    async with at_the_screen(root, (120, 30)) as user:
        user.say("look at @file:a.txt#L2-2 please")
        await user.sees("Seen.")
        await user.front.browse("a.txt", 1)
        await user.sees("1   one", "2┃  two", "3   three")
