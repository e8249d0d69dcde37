import asyncio
import threading

import pytest

from mevedel_tui.completion.commands import CommandHint
from mevedel_tui.target.scanning import Scan
from mevedel_tui.ui.composer import menu
from mevedel_tui.values.draft import Draft
from testkit.scripting import until
from tests.support.composers import composer_in


def bound_names(composer):
    return [binding.target.path.rpartition("/")[2] for binding in composer.draft.bindings]


async def test_tab_straight_after_typing_takes_the_current_completion(composer):
    composer.type("@quar")
    await composer.perform("down")
    composer.type("tz")
    await composer.perform("complete")
    assert composer.draft.text == "@file:src/quartz.py "
    assert bound_names(composer) == ["quartz.py"] and composer.menu is None


async def test_enter_completes_and_then_sends(composer):
    composer.type("explain @qrtz")
    assert not await composer.wants_send()
    assert await composer.wants_send() and bound_names(composer) == ["quartz.py"]


@pytest.mark.parametrize("text", ["@notes.md", "@zzzzzz", "/help", "plain words"])
async def test_enter_sends_what_is_exact_or_matches_nothing(composer, text):
    composer.type(text)
    assert await composer.wants_send() and composer.draft == Draft(text)


async def test_enter_takes_a_row_that_was_chosen(composer):
    composer.type("@notes.md")
    await composer.perform("down")
    assert not await composer.wants_send() and bound_names(composer) == ["notes.md"]


async def test_escape_closes_the_menu_for_the_rest_of_the_token(composer):
    composer.type("@qu")
    assert await composer.perform("dismiss")
    composer.type("a")
    assert not await composer.perform("dismiss") and await composer.wants_send()
    composer.type(" ")
    composer.type("@qu")
    assert await composer.perform("dismiss")
    assert await composer.perform("complete") and composer.menu and not composer.draft.bindings


@pytest.mark.parametrize(("typed", "end"), [(", ok", ", ok"), (" ok", " ok"), ("ok", " ok")])
async def test_the_space_after_a_mention_gives_way(composer, typed, end):
    composer.type("@notes")
    await composer.perform("complete")
    composer.type(typed)
    assert composer.draft.text == f"@file:notes.md{end}" and bound_names(composer) == ["notes.md"]


async def test_the_menu_goes_on_after_a_folder(composer):
    composer.type("@file:sr")
    await composer.perform("complete")
    assert composer.draft.text == "@file:src/"
    await composer.perform("complete")
    assert bound_names(composer) == ["quarry.py"]


async def test_a_click_on_an_outdated_menu_does_nothing(composer):
    composer.type("@quar")
    await composer.perform("down")
    composer.type("tz")
    await composer.pick(1)
    assert composer.draft == Draft("@quartz")


async def test_a_source_that_hangs_does_not_hold_enter(client, monkeypatch):
    monkeypatch.setattr(menu, "ANSWER_SECONDS", 0.01)
    composer = await client(commands=[CommandHint("model", "", lambda _: asyncio.Event().wait())])
    composer.type("/model x")
    assert await composer.wants_send()


async def test_the_menu_fills_in_when_the_index_is_done(places, write, monkeypatch):
    write("src/quartz.py")
    composer, listing = composer_in(places, print), threading.Event()
    scan = Scan.run
    monkeypatch.setattr(Scan, "run", lambda *how: listing.wait(30) and scan(*how))
    composer.type("@qrtz")
    await until(lambda: composer.menu and "Still indexing" in composer.menu.completion.note)
    listing.set()
    await until(lambda: composer.menu.candidate and not composer.menu.completion.note)
    assert composer.menu.candidate.label == "src/quartz.py"
    await composer.close()
