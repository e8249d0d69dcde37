import asyncio

import pytest
from textual.app import App

from mevedel_tui.widgets import guard
from mevedel_tui.widgets.guard import GuardedScreen


class Question(GuardedScreen[str]):
    def on_key(self, event):
        self.dismiss(event.key)


class Host(App):
    def __init__(self):
        super().__init__()
        self.held, self.answers = [], []

    def on_key_held(self, message):
        self.held.append(message.key)

    async def ask(self, typing=False):
        question = Question()
        question.typing = typing
        await self.push_screen(question, self.answers.append)
        return question


async def listening(question):
    while question.guarded:
        await asyncio.sleep(0.01)


@pytest.fixture
def pauses(monkeypatch):
    def set_to(opening, typing):
        monkeypatch.setattr(guard, "OPENING_SECONDS", opening)
        monkeypatch.setattr(guard, "TYPING_SECONDS", typing)

    return set_to


@pytest.mark.parametrize(("opening", "typing"), [(60, False), (0.001, True)])
async def test_typing_is_passed_on_in_order_and_answers_nothing(pauses, opening, typing):
    pauses(opening, 60)
    async with Host().run_test() as pilot:
        await pilot.app.ask(typing)
        await pilot.press("y", "e", "s", "enter")
        assert (pilot.app.held, pilot.app.answers) == (["y", "e", "s", "enter"], [])


async def test_a_pause_ends_the_guard(pauses):
    pauses(60, 0.01)
    async with Host().run_test() as pilot:
        question = await pilot.app.ask()
        await pilot.press("n")
        await listening(question)
        await pilot.press("y")
        assert (pilot.app.held, pilot.app.answers) == (["n"], ["y"])


async def test_someone_who_is_not_typing_has_only_the_short_wait(pauses):
    pauses(0.01, 600)
    async with Host().run_test() as pilot:
        await listening(await pilot.app.ask())
        await pilot.press("y")
        assert pilot.app.answers == ["y"]
