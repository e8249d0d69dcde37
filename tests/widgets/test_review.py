import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events
from textual.app import App

from mevedel_tui.controller.review import Review
from mevedel_tui.rendering.palette import palette_for
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.approvals import Answer, Approval, FileDiff, Hunk, Rejection
from mevedel_tui.widgets import guard, review_pages
from mevedel_tui.widgets.review import ReviewScreen
from mevedel_tui.widgets.review_views import DiffView, FileList
from mevedel_tui.widgets.theme import textual_theme


def hunk(name, start=1):
    return Hunk(start, start, (" import os", f"-{name} = 1", f"+{name} = 2"))


def added(path, lines):
    return FileDiff("add", path, (Hunk(1, 1, tuple(f"+{line}" for line in lines)),))


TWO_FILES = (
    FileDiff("update", "src/a.py", (hunk("first"), hunk("second", 40))),
    FileDiff("move", "b.py", (hunk("third"),), "c.py"),
)


def approval(diffs):
    return Approval("ApplyPatch", "title", "edits are reviewed in ask mode", diffs=diffs)


@pytest.fixture(autouse=True)
def short_guard(monkeypatch):
    monkeypatch.setattr(guard, "OPENING_SECONDS", 0.001)


@asynccontextmanager
async def reviewing(diffs=TWO_FILES, size=(80, 24), keymap=None):
    app, palette = App(), palette_for("dark")
    app.register_theme(textual_theme(palette))
    app.theme, app.answers = "mevedel-dark", []
    async with app.run_test(size=size) as pilot:
        screen = ReviewScreen(approval(diffs), keymap or Keymap(), palette)
        await app.push_screen(screen, app.answers.append)
        while screen.guarded:
            await asyncio.sleep(0.005)
        await pilot.pause()
        yield pilot


def shown(pilot, kind=DiffView):
    pane = pilot.app.screen.query_one(kind)
    return "\n".join(pane.render_line(y).text.rstrip() for y in range(pane.size.height))


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        ("enter", Answer(True)),
        ("a", Answer(True, "session")),
        ("escape", Answer(False)),
        ("y n enter", Answer(True, rejections=(Rejection(0, 1),))),
        ("n up y enter", Answer(True)),
        ("right n left n enter", Answer(True, rejections=(Rejection(0, 0), Rejection(1, 0)))),
        ("n n n a", Answer(False)),
        ("down w n a y enter enter", Answer(True, rejections=(Rejection(0, 1, "nay"),))),
        ("w x escape enter", Answer(True)),
        ("w n o tab enter", Answer(False, why="no")),
        ("w n o enter escape", Answer(False, why="Hunk 1 of src/a.py: no")),
    ],
)
async def test_keys_give_the_answer(keys, answer):
    async with reviewing() as pilot:
        await pilot.press(*keys.split())
        assert pilot.app.answers == [answer]


async def test_a_burst_of_keys_is_not_lost_and_answers_once():
    async with reviewing() as pilot:
        for key in ("w", "n", "o", "enter", "enter", "enter"):
            pilot.app.screen.post_message(events.Key(key, key if len(key) == 1 else None))
        await pilot.pause()
        assert pilot.app.answers == [Answer(True, rejections=(Rejection(0, 0, "no"),))]


async def test_remapped_keys_work_and_are_hinted():
    async with reviewing(keymap=Keymap({"review.reject": ("x",)})) as pilot:
        assert "x reject" in pilot.app.screen.query_one("#hints").content.plain
        await pilot.press("n", "x", "enter")
        assert pilot.app.answers == [Answer(True, rejections=(Rejection(0, 0),))]


async def test_a_hunk_shows_its_lines_its_verdict_and_the_reason():
    async with reviewing() as pilot:
        await pilot.press("w", "n", "o", "enter")
        text = shown(pilot)
        assert "✗ rejected  1 of 2 in this file  “no”" in text
        assert "▌ ✓ accepted  2 of 2" in text
        assert "41 + second = 2" in text
        assert "b.py → c.py" in text


async def test_typing_does_not_answer(monkeypatch):
    monkeypatch.setattr(guard, "OPENING_SECONDS", 60)
    monkeypatch.setattr(guard, "TYPING_SECONDS", 60)
    answers = []
    async with App().run_test() as pilot:
        screen = ReviewScreen(approval(TWO_FILES), Keymap(), palette_for("dark"))
        await pilot.app.push_screen(screen, answers.append)
        await pilot.press("n", "a", "w", "enter")
        assert (answers, screen.review.rejected) == ([], {})
        assert "Pause" in screen.query_one("#hints").content.plain


@pytest.mark.parametrize("key", ["down", "pagedown"])
async def test_tall_hunks_and_long_lines_can_be_read_in_full(key):
    lines = [*(f"row{n}" for n in range(40)), "§" * 4500]
    async with reviewing((added("a.txt", lines), added("z.txt", ["last"]))) as pilot:
        seen = shown(pilot)
        for _ in range(12):
            await pilot.press(key)
            seen += shown(pilot)
            assert "▌" in shown(pilot)
        assert all(f"row{n}" in seen for n in range(40))
        assert "+ last" in seen
        await pilot.press(*["up" if key == "down" else "pageup"] * 12)
        assert "a.txt" in shown(pilot).splitlines()[0]


def test_no_character_of_a_very_long_line_is_lost():
    review = Review(approval((added("a.txt", ["§" * 20_000, "", "end"]),)))
    pages = review_pages.Pages(review, palette_for("dark"), 60)
    text = "".join(part.text for _, row in pages.rows(review_pages.Position(0)) for part in row)
    assert text.count("§") == 20_000


async def test_only_what_is_visible_is_laid_out(monkeypatch):
    drawn, draw = [], review_pages.hunk_lines
    monkeypatch.setattr(review_pages, "hunk_lines", lambda *a: drawn.append(a[0]) or draw(*a))
    diffs = tuple(added(f"file{n}.txt", map(str, range(500))) for n in range(200))
    async with reviewing(diffs, size=(140, 30)) as pilot:
        await pilot.press("right", "right", "n")
        assert "file3.txt" in shown(pilot)
        assert "✗ file2.txt" in shown(pilot, FileList)
        assert len(drawn) < 30


async def test_outside_text_stays_text():
    async with reviewing((added("[/b]\x1b[2J.txt", ["[red]\x1b]0;x\x07"]),)) as pilot:
        assert "[/b]␛[2J.txt" in shown(pilot)
        assert "[red]␛]0;x␇" in shown(pilot)
        assert "\x1b" not in pilot.app.export_screenshot()


async def test_the_cursor_stays_in_view_when_the_terminal_shrinks():
    async with reviewing(size=(140, 50)) as pilot:
        await pilot.press("right")
        await pilot.resize_terminal(60, 10)
        await pilot.pause()
        assert "▌" in shown(pilot)
