import asyncio
import random

import pytest
from rich.segment import Segment

from mevedel_tui.ui.presses import Key
from mevedel_tui.ui.text import highlighting
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.transcript import viewport
from mevedel_tui.ui.transcript.timeline import Timeline
from mevedel_tui.values import events
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.events import Logged, Said, TextDelta
from tests.support.transcripts import Host, prompt, reply, result

ANSWER = "Look at **src/a.py:7** and work://notes.md.\n\n```\nif x:\n\ty()\n```\n\nThe end."


def session(turns):
    return [entry for n in range(turns) for entry in (prompt(f"ask {n}."), reply(f"tell {n}."))]


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.005)


async def shows(app, text):
    await until(lambda: text in app.text())


async def press(pilot, *keys):
    pilot.app.transcript.enter()
    await pilot.pause()
    await pilot.press(*keys)
    await pilot.pause()


async def drag(pilot, start, end):
    await pilot.mouse_down(offset=start)
    await pilot.hover(offset=end)
    await pilot.mouse_up(offset=end)


async def test_the_stream_is_followed_only_at_the_bottom():
    app = Host(session(30))
    async with app.run_test():
        app.transcript.apply(TextDelta("first"))
        await shows(app, "first")
        app.transcript.page(-1)
        await until(lambda: "first" not in app.text())
        before = app.text()
        app.transcript.apply(TextDelta(" second\n\nthird"))
        app.transcript.draw()
        assert app.text() == before
        app.transcript.page(1)
        app.transcript.page(1)
        app.transcript.apply(TextDelta("\n\nmore" * 40 + "\n\nlast"))
        await shows(app, "last")


async def test_work_does_not_grow_with_the_session_or_the_reply(monkeypatch):
    laid_out, real = [], viewport.part_lines
    monkeypatch.setattr(viewport, "part_lines", lambda *given: laid_out.append(1) or real(*given))
    app = Host(session(5_000))
    async with app.run_test() as pilot:
        for _ in range(10_000):
            app.transcript.apply(TextDelta("A paragraph.\n\n"))
        app.transcript.apply(TextDelta("Done"))
        await shows(app, "Done")
        await pilot.resize_terminal(60, 20)
        app.transcript.set_palette(palette_for("light"))
        await press(pilot, "home")
        assert "ask 0." in app.text()
    assert len(laid_out) < 100


def test_cached_lines_are_bounded():
    lines = viewport.Layout(Timeline(session(2_000)).rows, palette_for("dark"), print)
    assert sum(1 for _ in viewport.Viewport(lines).forward(viewport.Place(0))) == 8_000
    assert lines.cached_lines <= viewport.MAX_CACHED_LINES


async def test_the_welcome_stays_until_the_conversation_begins():
    app = Host(welcome=lambda width: [[Segment("Welcome")]])
    async with app.run_test():
        app.transcript.apply(Said("A note"))
        await shows(app, "Welcome\n\n  · A note")
        app.transcript.apply(Logged(prompt("hello")))
        await shows(app, "hello")
        assert "Welcome" not in app.text()


async def test_the_cursor_copies_the_source_of_a_block_or_a_message():
    app = Host([prompt("why"), reply(ANSWER)])
    async with app.run_test() as pilot:
        await press(pilot, "y", "up", "y", "Y", "k", "k", "k", "y", "escape")
        assert app.copied == ["The end.", "if x:\n\ty()", ANSWER, "why"]
        await until(lambda: "▌" not in app.text())
        assert not app.transcript.has_focus


async def test_a_fence_in_pieces_is_copied_whole():
    source = "\n".join(f"x = {n}" for n in range(500))
    app = Host([reply(f"```\n{source}\n```")])
    async with app.run_test() as pilot:
        await press(pilot, "y")
    assert app.copied == [source]


async def test_keys_follow_the_keymap():
    app = Host([prompt("why")], keymap=Keymap({"transcript.copy": ("x",)}))
    async with app.run_test() as pilot:
        await press(pilot, "y", "x")
    assert app.copied == ["why"]


async def test_links_open_by_key_and_by_click():
    app = Host([result("Agent", "audit", agent="root/audit"), reply(ANSWER)])
    async with app.run_test() as pilot:
        await press(pilot, "up", "up", "o", "tab", "tab", "enter", "up", "o")
        await pilot.click(offset=app.spot("a.py"))
        await pilot.pause()
    file = ("src/a.py", 7)
    assert app.opened == [file, ("work://notes.md", None), ("history://root/audit", None), file]


async def test_a_row_opens_by_click_without_taking_the_focus_and_closes_by_key():
    app = Host([result("Grep", "x", "found it\n" + "more\n" * 100)])
    async with app.run_test() as pilot:
        await shows(app, "Grep")
        await pilot.click(offset=app.spot("Grep"))
        await shows(app, "found it")
        assert not app.transcript.has_focus
        await press(pilot, "space")
        assert "found it" not in app.text()


async def test_search_reaches_old_and_collapsed_text():
    app = Host(
        [result("Grep", "x", "hay\n" * 900 + "Needle one"), reply("needle two"), *session(99)]
    )
    async with app.run_test() as pilot:
        app.transcript.begin_search()
        await pilot.press(*"needle")
        await shows(app, "needle two")
        await shows(app, "1 of 2")
        await pilot.press("enter", "n")
        await shows(app, "Needle one")
        await pilot.press("N")
        assert "Needle one" not in app.text()
        await pilot.press("slash", "ctrl+u", *"NEE")
        await shows(app, "no match")
        await pilot.press("escape")
        assert "no match" not in app.text()


async def test_a_search_is_edited_with_the_keys_of_the_composer():
    app = Host([reply("needle"), *session(30)])
    async with app.run_test() as pilot:
        await press(pilot, "slash", *"eedle", "ctrl+a", "n")
        await shows(app, "/ needle")
        await shows(app, "1 of 1")


async def test_a_match_is_marked_across_a_wrap():
    app = Host([reply("aaaa bbbb cccc dddd eeee")])
    async with app.run_test(size=(20, 10)) as pilot:
        await press(pilot, "slash", *"cc dd")
        lines = app.transcript.lines()[:-1]
        marked = [each.text for line in lines for each in line if each.style and each.style.reverse]
    assert marked == ["cc", "dd"]


async def test_a_selection_is_unwrapped_and_a_whole_block_gives_its_source():
    app = Host([reply("aaaa bbbb cccc dddd eeee\n\n**bold**\n\n```\none\ntwo three\n```")])
    async with app.run_test(size=(20, 20)) as pilot:
        await shows(app, "three")
        await drag(pilot, app.spot("bbbb"), app.spot(" three"))
        assert app.transcript.selected_text == "bbbb cccc dddd eeee\n\n**bold**\n\none\ntwo"
        await drag(pilot, app.spot("eeee"), app.spot("dddd"))
        assert app.transcript.selected_text == "dddd "
        await pilot.double_click(offset=app.spot("hree"))
        assert app.transcript.selected_text == "three"
        await pilot.click(offset=app.spot("aaaa"))
        assert app.transcript.selected_text == ""


async def test_the_scroll_bar_can_be_dragged():
    app = Host(session(100))
    async with app.run_test() as pilot:
        await drag(pilot, (79, 0), (79, 11))
        await shows(app, "ask 51.")
        assert app.transcript.render_line(11).text.endswith("▐")
        await drag(pilot, (79, 11), (79, 22))
        await shows(app, "tell 99.")


@pytest.mark.parametrize("palette", [palette_for("terminal"), palette_for("dark", no_color=True)])
async def test_code_gets_its_colours_later_and_the_terminal_keeps_its_ground(palette):
    app = Host([reply("```lua\nlocal x\n```")], palette)
    async with app.run_test():
        await shows(app, "local")
        await highlighting.ready("lua")
        app.transcript.draw()
        styles = [each.style for each in app.transcript.render_line(app.spot("local")[1])]
    assert not any(style.bgcolor for style in styles)
    assert any(style.color for style in styles) == (palette.name == "terminal")


@pytest.mark.parametrize("entries", [[], session(3)], ids=["empty", "filled"])
@pytest.mark.parametrize("size", [(80, 24), (5, 2)])
async def test_every_key_is_safe_at_any_size(entries, size):
    app = Host(entries)
    async with app.run_test(size=size) as pilot:
        await press(pilot, *"g G k j space y Y tab o n N slash a up enter n escape".split())
        await drag(pilot, (2, 0), (4, 0))
        assert len(app.transcript.lines()) <= size[1]


@pytest.mark.parametrize("seed", range(3))
async def test_keys_and_a_selection_hold_up_while_rows_change(seed):
    chance = random.Random(seed)
    happenings = [
        *(TextDelta(text) for text in (ANSWER, "more\n\n" * 9, "\n```\n", "|a|\n|-|\n")),
        *(Logged(entry) for entry in (prompt("e"), reply(""), result("Bash", "x", "e\n" * 40))),
        events.ReasoningDelta("hmm\n" * 9),
        events.Retrying("Busy", 1),
        events.ToolStarted("call", "Bash", "x"),
        events.ToolOutput("call", "e\n" * 9),
        events.TurnStarted(),
        events.TurnEnded("done"),
    ]
    keys = "g G k k j j space y Y tab o n N slash e enter enter".split()
    app = Host()
    async with app.run_test(size=(30, 9)) as pilot:
        for step in range(400):
            app.transcript.apply(chance.choice(happenings))
            key = chance.choice(keys)
            await app.transcript.take(Key(key, key if len(key) == 1 else ""))
            if step % 80 == 0:
                await drag(pilot, (3, 1), (9, 6))
            await asyncio.sleep(0)
            assert not set("▌▀❯") & set(app.transcript.selected_text)
            assert len(app.transcript.lines()) <= 8


async def test_lines_that_only_scroll_are_not_rendered_again_and_show_in_their_new_place():
    app = Host(session(30))
    async with app.run_test() as pilot:
        await shows(app, "tell 29.")
        await pilot.pause()
        view, rendered = app.transcript, []
        render_line = view.render_line
        view.render_line = lambda y: rendered.append(y) or render_line(y)
        for text in ("one", " more\n\ntwo", "\n\n```\nthree\n", "```\n\nfour"):
            rendered.clear()
            view.apply(TextDelta(text))
            view.draw()
            assert 0 < len(rendered) < 6
            painted = view.render_lines(view.size.region)
            assert [strip.text.rstrip(" ▐") for strip in painted] == app.rows()
