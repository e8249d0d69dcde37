"""The browser in the real app: typing ahead, dialogs, links and the mouse."""

import pytest
from textual import events

from mevedel_tui.storage.directives import Directives
from mevedel_tui.storage.references import References
from mevedel_tui.ui.terminal_input import decode
from mevedel_tui.values.actions import ACTIONS
from testkit.screens import at_the_screen
from testkit.scripted_server import Reply
from testkit.scripting import patch, until


@pytest.fixture
async def user(root, model, project):
    async with at_the_screen(root, (120, 30)) as started:
        yield started


def burst(user, text):
    """`\\n` is Enter."""
    for key in decode([text.replace("\n", "\r")]):
        user.app.post_message(events.Key(key.name, key.text or None))


def spot(user, word):
    return next(
        (row.index(word), y) for y, row in enumerate(user.screen.split("\n")) if word in row
    )


async def test_keys_typed_ahead_reach_the_browser_its_dialog_and_the_composer(user):
    user.press("ctrl+o")
    burst(user, "/app.py\njvjrfast\n")
    await user.sees("Saved src/app.py#L2-3 as @ref:1")
    burst(user, "vjmwhy?")
    await until(lambda: user.draft == "@file:src/app.py#L3-4 why?")
    assert References(user.interface.session.places).all()[0].tags == ("fast",)


async def test_escape_returns_to_the_draft_as_it_was(user):
    burst(user, "half a")
    user.press("left", "ctrl+o")
    await user.sees("Everything that")
    user.paste("README.md")
    user.press("escape", "escape")
    await user.is_back()
    assert (user.draft, user.interface.composer.cursor) == ("half a", 5)


async def test_a_link_opens_at_its_line_and_one_escape_closes_it(user):
    await user.front.browse("src/app.py", 60)
    await user.sees("value_60 = 60", "line 60 of 100")
    user.press("escape")
    await user.is_back()


async def test_a_dead_link_is_said_in_the_browser(user):
    await user.front.browse("gone.py", 3)
    await user.sees("gone.py was not found", "README.md")


async def test_a_directive_goes_from_plan_to_applied_patch(user, model, root):
    change = patch("*** Update File: src/app.py", "@@", "-value_3 = 3", "+value_3 = 4")
    saved = Directives(user.interface.session.places)
    model.enqueue(Reply("Add one."), change, Reply("Done."))
    await user.front.browse("src/app.py", 3)
    await user.sees("line 3 of")
    burst(user, "vdraise it\n\n")
    await user.is_asked("Directive 1")
    user.press("down", "enter")
    await until(lambda: saved.numbered(1).state == "planned")
    burst(user, "/directive implement\n")
    await user.is_asked("Review patch")
    user.press("enter")
    await until(lambda: saved.numbered(1).state == "implemented")
    assert "value_3 = 4" in (root / "src/app.py").read_text()


async def test_the_mouse_opens_scrolls_and_selects(user):
    await user.front.browse()
    await user.sees("src/")
    await user.pilot.double_click(offset=spot(user, "src/"))
    await user.sees("parser.py")
    await user.pilot.click(offset=spot(user, "app.py"))
    await user.sees("value_5 ")
    await user.pilot.mouse_down(offset=spot(user, "value_2 "))
    x, y = spot(user, "value_5 ")
    user.app.post_message(events.MouseMove(None, x, y, 0, 3, 1, False, False, False))
    await user.sees("4 lines selected")
    user.press("y")
    await user.sees("Copied 4 lines")
    user.app.post_message(events.MouseScrollDown(None, x, y, 0, 0, 0, False, False, False))
    await user.sees("line 8 of")
    await user.pilot.click(offset=spot(user, "manual"))
    await user.sees("browser.md")


async def test_a_click_follows_a_link_in_markdown(user, write):
    write("src/index.md", "See [the parser](deep/parser.py#L2).")
    await user.front.browse("src/index.md")
    await user.sees("the parser")
    await user.pilot.click(offset=spot(user, "the parser"))
    await user.sees("return Needle", "line 2 of 2")


async def test_the_lines_that_the_model_has_seen_are_marked(user, root):
    (root / "link.py").symlink_to(root / "src/app.py")
    burst(user, "see @src/app.py:4-6 now\n")
    await user.sees("OK")
    await user.front.browse("link.py")
    await user.sees("4┃  value_4", "3   value_3", "┃ the model has seen 3 lines")


async def test_a_hit_in_a_saved_session_resumes_it(user):
    first = user.interface.session.id
    burst(user, "the underscore rule\n")
    await user.sees("OK")
    burst(user, "/new\n")
    await until(lambda: user.interface.session.id != first)
    await user.front.browse("history://saved")
    burst(user, "sunderscore\n")
    await user.sees("1 line in", "R resume")
    burst(user, "R")
    await until(lambda: user.interface.session.id == first)
    await user.is_back()


async def test_the_help_lists_every_action(user):
    await user.pilot.resize_terminal(200, 30)
    user.press("ctrl+o", "f1")
    await user.sees(*(action.help for action in ACTIONS if action.scope == "browser"))
