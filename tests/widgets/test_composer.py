import pytest
from textual import events
from textual.geometry import Offset
from textual.screen import ModalScreen

from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.draft import Draft
from tests.support.composers import Host


@pytest.fixture
def app(places):
    return Host(places)


def rows(view):
    return [view.render_line(y).text.rstrip() for y in range(view.size.height)]


async def test_it_grows_with_its_text_and_then_scrolls(app):
    async with app.run_test(size=(24, 12)) as pilot:
        assert rows(app.view)[0].startswith("Ask anything")
        app.composer.type("soft wrap keeps the words whole")
        await pilot.pause()
        assert rows(app.view) == ["soft wrap keeps the", "words whole"]
        app.composer.type("\n1\n2\n3\n4")
        await pilot.pause()
        assert rows(app.view) == ["1", "2", "3", "4"] and app.view.border_subtitle == "↑ more"
        assert app.cursor_position == Offset(3, 10)
        await pilot.press("enter")
        assert app.view.size.height == 1 and app.view.border_subtitle is None


async def test_a_resize_wraps_again_and_up_follows_the_rows(app):
    async with app.run_test(size=(80, 12)) as pilot:
        app.composer.type("soft wrap keeps the words whole")
        await pilot.resize_terminal(24, 12)
        await pilot.press("up")
        assert app.composer.cursor == len("words whole")


async def test_mentions_are_coloured_and_outside_text_stays_text(app):
    async with app.run_test() as pilot:
        app.composer.set(Draft("[b]\x1b @file:a.py @file:typo.py"))
        app.composer.confirm(frozenset({"@file:a.py"}))
        await pilot.pause()
        plain, mention, typo, *_ = app.view.render_line(0)
        assert (plain.text, mention.text) == ("[b]␛ ", "@file:a.py")
        assert typo.style.color == plain.style.color != mention.style.color


async def test_a_long_draft_is_coloured_in_a_pause_and_stays_so_while_typing(app):
    async with app.run_test() as pilot:
        app.composer.set(Draft("`code` line\n" * 5000 + " @file:a.py"))
        app.composer.confirm(frozenset({"@file:a.py"}))
        while "@file:a.py" not in [run.text for run in app.view.render_line(7)]:
            await pilot.pause()
        await pilot.press("home", "x")
        assert [run.text for run in app.view.render_line(7)] == ["x", " ", "@file:a.py", " "]


async def test_the_placeholder_is_dim_in_the_terminals_own_colours(places):
    async with Host(places, theme="terminal").run_test() as pilot:
        await pilot.pause()
        assert all(run.style.dim for run in pilot.app.view.render_line(0))


async def test_a_paste_that_comes_as_keys_is_a_few_edits(app):
    async with app.run_test() as pilot:
        changes = []
        app.composer.watch(lambda: changes.append(1))
        for letter in "word " * 1000:
            app.post_message(events.Key(letter, letter))
        while len(app.composer.draft.text) < 5000:
            await pilot.pause()
        assert len(changes) < 500


async def test_the_apps_keys_reach_it_and_tab_does_not(app):
    async with app.run_test() as pilot:
        await pilot.press("z", "tab", "ctrl+o", "escape", "alt+q")
        assert app.notes == ["key ctrl+o", "key escape", "queued 'z', 0 granted"]


async def test_keys_can_be_moved(places):
    app = Host(places, Keymap({"composer.send": ("ctrl+j",), "composer.newline": ("enter",)}))
    async with app.run_test() as pilot:
        await pilot.press("a", "enter", "b", "ctrl+j")
        assert app.notes == [r"sent 'a\nb', 0 granted"]


async def test_a_burst_is_drawn_once(app, monkeypatch):
    async with app.run_test() as pilot:
        await pilot.pause()
        paints = []
        monkeypatch.setattr(app, "post_display_hook", lambda: paints.append(rows(app.view)))
        for letter in "burst":
            app.post_message(events.Key(letter, letter))
        await pilot.pause()
        assert paints == [["burst"]]


async def test_it_never_paints_over_a_dialog(app, monkeypatch):
    async with app.run_test() as pilot:
        await app.push_screen(ModalScreen())
        await pilot.pause()
        painted = []
        monkeypatch.setattr(app, "_display", lambda screen, _: painted.append(screen))
        app.composer.type("behind")
        await pilot.pause()
        assert app.view.screen not in painted and rows(app.view) == ["behind"]


async def test_the_mouse_places_selects_and_unfolds(app):
    async with app.run_test() as pilot:
        app.composer.set(Draft.joined([Draft("日本 word "), Draft.pasted("a\nb", "[fold]")]))
        await pilot.pause()
        await pilot.mouse_down(app.view, (4, 1))
        await pilot.hover(app.view, (9, 1))
        await pilot.mouse_up(app.view, (9, 1))
        assert app.composer.selection == (1, 5)
        await pilot.double_click(app.view, (8, 1))
        assert app.composer.selection == (3, 7)
        await pilot.press("alt+w")
        assert app.clipboard == "word"
        await pilot.double_click(app.view, (14, 1))
        assert rows(app.view) == ["日本 word a", "b"]
