import random
from types import SimpleNamespace

import pytest

from mevedel_tui.ui.presses import Key
from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.views.chapters import Chapter, ChapterScroll
from mevedel_tui.ui.views.pager import Pager
from mevedel_tui.ui.views.passages import text_passages
from mevedel_tui.values.actions import Keymap

PALETTE = palette_for("dark")
KEYS = "j k g G h l n N p tab pageup pagedown enter slash escape left_square_bracket a".split()


def scroll_of(texts):
    chapters = [Chapter(t, text_passages(text, "", PALETTE), text) for t, text in texts.items()]
    return ChapterScroll(chapters, PALETTE)


def pager_of(texts, live=False):
    pager = Pager("Pager", SimpleNamespace(keymap=Keymap()), PALETTE)
    pager.live = live
    pager.show(scroll_of(texts))
    return pager


def numbered(count):
    return "".join(f"line {n}.\n" for n in range(count))


async def seen(pager, *keys, size=(76, 20)):
    pager.sheet(*size)
    for key in keys:
        await pager.take(Key(key, key if len(key) == 1 else ""))
    return "\n".join(map(plain, pager.sheet(*size).body))


async def test_a_live_chapter_is_followed_only_while_its_end_is_in_view():
    pager = pager_of({"job": numbered(100)}, live=True)
    assert "line 99." in await seen(pager)
    pager.show(scroll_of({"job": numbered(200)}))
    assert "line 199." in await seen(pager)
    before = await seen(pager, "pageup")
    pager.show(scroll_of({"job": numbered(300)}))
    assert await seen(pager) == before
    assert "line 299." in await seen(pager, "G")


async def test_the_cursor_stays_on_its_chapter_when_others_come_before_it():
    pager = pager_of({"a": "", "b": ""}, live=True)
    await seen(pager, "tab")
    pager.show(scroll_of({"new": "", "a": "", "b": ""}))
    assert pager.chapter.title == "b"


async def test_a_search_reaches_every_match_in_order_and_then_starts_again():
    pager = pager_of({"a": numbered(3000), "b": numbered(1000)})
    await seen(pager, "slash", *"999.", "enter")
    for title, line in (("a", 1999), ("a", 2999), ("b", 999), ("a", 999)):
        assert f"line {line}." in await seen(pager, "n") and pager.chapter.title == title


async def test_a_search_that_is_typed_before_the_text_has_come_is_carried_out():
    pager = pager_of({})
    await seen(pager, "slash", *"500.", "enter")
    pager.show(scroll_of({"a": numbered(1000)}))
    assert "line 500." in await seen(pager)


@pytest.mark.parametrize("seed", range(20))
async def test_whatever_the_keys_and_the_size_it_fits_and_shows_no_control_character(seed):
    rng = random.Random(seed)

    def texts():
        titles = [f"Read a/\x1b[2J{'界' * rng.randrange(40)}\n{n}" for n in range(rng.randrange(6))]
        return {title: "a \x1b[1m b\n" * rng.choice([0, 1, 60]) for title in titles}

    pager = pager_of(texts(), live=seed % 2 == 1)
    for _ in range(60):
        width, height = rng.choice([(8, 1), (20, 3), (76, 22), (196, 48)])
        if rng.random() < 0.1:
            pager.show(scroll_of(texts()))
        text = await seen(pager, rng.choice(KEYS), size=(width, height))
        body = pager.sheet(width, height).body
        assert "\x1b" not in text and len(body) <= height
        assert all(cells(line) <= width for line in body)
