"""The screens over the main one. A question closes when nobody waits for its answer any more."""

import asyncio
from collections.abc import Callable
from contextvars import Context, copy_context
from typing import TypeVar
from weakref import WeakKeyDictionary, WeakSet

from textual import events
from textual.app import App
from textual.screen import Screen

from .guard import GuardedScreen
from .main_screen import MainScreen

T = TypeVar("T")


class Stack:
    def __init__(self, app: App[None], main: MainScreen) -> None:
        self._app = app
        self._main = main
        self._context = Context()
        self._unwanted: WeakSet[object] = WeakSet()
        self._openers: WeakKeyDictionary[object, str] = WeakKeyDictionary()

    def start(self) -> None:
        """Call it from the app: a result goes to whoever pushed, and other screens may be gone."""
        self._context = copy_context()
        self._app.screen_change_signal.subscribe(self._app, lambda _: self._clear_away())

    @property
    def opened_by(self) -> str | None:
        """The action that opened the top screen, and so closes it."""
        return self._openers.get(self._app.screen)

    @property
    def over_composer(self) -> bool:
        """Whether the user was in the composer before the top screen opened."""
        return len(self._app.screen_stack) <= 2 and self._main.focused is self._main.composer

    def open(self, screen: Screen[None], action: str) -> None:
        self._openers[screen] = action
        self._push(screen, None)

    async def ask(self, screen: Screen[T]) -> T | None:
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        if self._app.is_running:  # else the asker is about to be cancelled
            self._push(screen, lambda value: None if answer.done() else answer.set_result(value))
        try:
            return await answer
        finally:
            self._unwanted.add(screen)
            self._clear_away()

    def close_top(self) -> None:
        self._app.screen.dismiss(None)

    def redirect_typed_ahead(self) -> None:
        """What was typed right after a key that left the composer is not meant for the draft."""
        inbox = self._main.composer.inbox
        while not inbox.empty():
            self._app.post_message(afresh(inbox.get_nowait()))

    def _push(self, screen: Screen[T], answered: Callable[[T | None], None] | None) -> None:
        self._context.run(lambda: self._app.push_screen(screen, answered))
        if not isinstance(screen, GuardedScreen):
            self.redirect_typed_ahead()

    def _clear_away(self) -> None:
        while self._app.is_running and self._app.screen in self._unwanted:
            self._app.pop_screen()


def afresh(event: events.Key | events.Paste) -> events.Key | events.Paste:
    """The same input, as if it had just arrived."""
    if isinstance(event, events.Paste):
        return events.Paste(event.text)
    return events.Key(event.key, event.character)
