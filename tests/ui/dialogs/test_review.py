from itertools import product

import pytest

from mevedel_tui.ui.dialogs import hunks
from mevedel_tui.ui.dialogs.review import PatchReview
from mevedel_tui.ui.presses import Key
from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.approvals import Answer, Approval, FileDiff, Hunk, Rejection


def hunk(name, start=1):
    return Hunk(start, start, (" import os", f"-{name} = 1", f"+{name} = 2"))


def added(path, lines):
    return FileDiff("add", path, (Hunk(1, 1, tuple(f"+{line}" for line in lines)),))


TWO_FILES = (
    FileDiff("update", "src/a.py", (hunk("first"), hunk("second", 40))),
    FileDiff("move", "b.py", (hunk("third"),), "c.py"),
)


class Reviewer:
    def __init__(self, diffs=TWO_FILES, size=(76, 22), keymap=None):
        approval = Approval("ApplyPatch", "title", "edits are reviewed in ask mode", diffs=diffs)
        self.dialog = PatchReview(approval, keymap or Keymap(), palette_for("dark"))
        self.size = size
        self.dialog.sheet(*size)

    async def press(self, *keys):
        """With no frame between them."""
        for key in keys:
            await self.dialog.take(Key(key, key if len(key) == 1 else ""))

    @property
    def shown(self):
        sheet = self.dialog.sheet(*self.size)
        lines = [*sheet.body, *sheet.keys]
        assert len(lines) <= self.size[1] and max(map(cells, lines)) <= self.size[0]
        return "\n".join(map(plain, lines))

    @property
    def answer(self):
        return self.dialog.answer.result()


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        ("enter", Answer(True)),
        ("a enter", Answer(True, "session")),
        ("escape", Answer(False)),
        ("y n enter", Answer(True, rejections=(Rejection(0, 1),))),
        ("n up y enter", Answer(True)),
        ("right n left n enter", Answer(True, rejections=(Rejection(0, 0), Rejection(1, 0)))),
        ("n n n enter", Answer(False)),
        ("down w n a y enter enter", Answer(True, rejections=(Rejection(0, 1, "nay"),))),
        ("w x escape enter", Answer(True)),
        ("w n o tab enter", Answer(False, why="no")),
        ("w n o enter escape", Answer(False, why="Hunk 1 of src/a.py: no")),
    ],
)
async def test_keys_give_the_answer(keys, answer):
    await (user := Reviewer()).press(*keys.split())
    assert user.answer == answer


async def test_remapped_keys_work_and_are_hinted():
    user = Reviewer(keymap=Keymap({"review.reject": ("x",)}))
    assert "x reject" in user.shown
    await user.press("x", "enter")
    assert user.answer == Answer(True, rejections=(Rejection(0, 0),))


async def test_a_hunk_shows_its_lines_its_verdict_and_the_reason():
    await (user := Reviewer()).press("w", "n", "o", "enter")
    assert "✗ rejected  1 of 2 in this file  “no”" in user.shown
    assert "▌ ○ to review  2 of 2" in user.shown
    assert "41 + second = 2" in user.shown
    assert "b.py → c.py" in user.shown


@pytest.mark.parametrize(("onward", "back"), [("down", "up"), ("pagedown", "pageup")])
async def test_tall_hunks_and_long_lines_can_be_read_in_full(onward, back):
    lines = [*(f"row{n}" for n in range(40)), "§" * 4500]
    user = Reviewer((added("a.txt", lines), added("z.txt", ["last"])))
    seen = user.shown
    for _ in range(14):
        await user.press(onward)
        seen += user.shown
        assert "▌" in user.shown
    assert all(f"row{n}" in seen for n in range(40))
    assert "+ last" in seen
    await user.press(*[back] * 14)
    assert "a.txt" in user.shown.splitlines()[1]


async def test_no_character_of_a_very_long_line_is_lost():
    user = Reviewer((added("a.txt", ["§" * 20_000, "", "end"]),), (60, 500))
    assert user.shown.count("§") == 20_000


async def test_only_what_is_visible_is_laid_out(monkeypatch):
    drawn, draw = [], hunks.hunk_lines
    monkeypatch.setattr(hunks, "hunk_lines", lambda *a, **k: drawn.append(a[0]) or draw(*a, **k))
    diffs = tuple(added(f"file{n}.txt", map(str, range(500))) for n in range(200))
    await (user := Reviewer(diffs, (140, 30))).press("right", "right", "n")
    assert "file3.txt  new file" in user.shown
    assert "✗ file2.txt" in user.shown
    assert len(drawn) < 30


async def test_outside_text_stays_text():
    user = Reviewer((added("[/b]\x1b[2J.txt", ["[red]\x1b]0;x\x07"]),))
    assert "[/b]␛[2J.txt" in user.shown
    assert "[red]␛]0;x␇" in user.shown


async def test_the_cursor_stays_in_view_when_the_terminal_shrinks():
    await (user := Reviewer(size=(140, 50))).press("right")
    assert "▌" in user.shown
    user.size = (60, 10)
    assert "▌" in user.shown


async def test_no_hunk_reads_accepted_until_it_is_and_those_not_seen_are_counted():
    user = Reviewer(size=(76, 10))
    assert "✓" not in user.shown and "2 not seen" in user.dialog.sheet(*user.size).foot
    user.size = (76, 40)
    await user.press("y")
    assert user.shown.count("✓ accepted") == 1
    assert "not seen" not in user.dialog.sheet(*user.size).foot


@pytest.mark.parametrize("height", range(8, 20))
async def test_a_hunk_is_seen_once_its_last_change_is(height):
    lines = (" a", " b", "-old", "+newest", " c", f" {'long ' * 30}", " d")
    user = Reviewer((FileDiff("update", "a.py", (Hunk(1, 1, lines),)),), size=(76, height))
    assert ("newest" in user.shown) == ("not seen" not in user.dialog.sheet(*user.size).foot)


async def test_a_change_below_the_view_is_never_seen_however_its_context_folds():
    for length, height in product(range(62, 72), range(8, 12)):
        lines = (" a", " b", "-old", "+newest", *[" " + "c" * length] * 3)
        user = Reviewer((FileDiff("update", "a.py", (Hunk(9990, 9990, lines),)),), (76, height))
        assert "newest" in user.shown or "not seen" in user.dialog.sheet(*user.size).foot


@pytest.mark.parametrize("height", range(9, 15))
async def test_a_skipped_hunk_is_not_seen_by_the_context_at_its_end(height):
    skipped = Hunk(90, 90, ("+skipped", " a", " b", " c"))
    diffs = (FileDiff("update", "a.py", (Hunk(1, 1, ("+first",)), skipped)), TWO_FILES[1])
    user = Reviewer(diffs, (76, 8))
    user.size = (76, height)
    await user.press("right")
    assert ("skipped" in user.shown) == ("not seen" not in user.dialog.sheet(*user.size).foot)


async def test_the_last_verdict_says_which_key_is_left_to_press():
    user = Reviewer(size=(76, 40))
    await user.press("y")
    assert "All is reviewed" not in user.shown
    await user.press(*["y"] * 9)
    assert "All is reviewed. Enter applies what you accepted." in user.shown
