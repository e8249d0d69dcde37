"""The screens over the main one. A dialog goes when it is answered, or nobody waits for that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context, copy_context
from typing import TypeVar
from weakref import WeakKeyDictionary

from textual.app import App
from textual.screen import Screen

from ..ui.dialogs.base import Dialog
from ..ui.presses import Press
from .dialog import DialogScreen
from .main_screen import MainScreen

T = TypeVar("T")


class Stack:
    def __init__(
        self, app: App[None], main: MainScreen, held: Callable[[Press], Awaitable[None]]
    ) -> None:
        self._app = app
        self._main = main
        self._held = held
        self._context = Context()
        self._changed = asyncio.Event()
        self._openers: WeakKeyDictionary[object, str] = WeakKeyDictionary()

    def start(self) -> None:
        """Call it from the app: a screen belongs to whoever pushed it, and others may be gone."""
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

    async def until_empty(self) -> None:
        while not self._main.is_active:
            self._changed.clear()
            await self._changed.wait()

    def open(self, screen: Screen[None], action: str = "") -> None:
        self._openers[screen] = action
        if self._app.is_running:  # else the asker is about to be cancelled
            self._context.run(lambda: self._app.push_screen(screen))

    def show(self, dialog: Dialog[T], action: str = "") -> None:
        beneath = self._main if self._main.is_active else None
        self.open(DialogScreen(dialog, beneath, self._held), action)
        dialog.answer.add_done_callback(lambda _: self._clear_away(), context=self._context.copy())

    def close_top(self) -> None:
        if isinstance(top := self._app.screen, DialogScreen):
            top.dialog.close()
        else:
            top.dismiss(None)

    def _clear_away(self) -> None:
        self._changed.set()
        app = self._app
        while app.is_running and isinstance(top := app.screen, DialogScreen):
            if not top.dialog.answer.done():
                return
            app.pop_screen()
            if isinstance(top := app.screen, DialogScreen):
                top.dialog.hold(typing=False)  # a second press of the answering key is not for it
