"""The `app` actions, and which of them a key may reach from under another screen."""

import asyncio
from typing import TYPE_CHECKING

from textual import events

from ..controller.cancelling import Cancelling
from ..controller.commands.modes import cycle_mode
from ..controller.controller import Controller
from ..controller.finder import find_and_run
from ..controller.submitting import take_back_last
from .composer import _text_of
from .main_screen import MainScreen

if TYPE_CHECKING:
    from .front import ScreenFront

_UNDER_ANY_SCREEN = ("quit", "help", "page_up", "page_down")
_WHILE_HELD = ("quit", "cancel", "interrupt")
_POLL_SECONDS = 0.002


class AppKeys:
    def __init__(self, front: "ScreenFront", controller: Controller, main: MainScreen) -> None:
        self._front = front
        self._controller = controller
        self._main = main
        self._cancelling = Cancelling(controller)
        self._replaying = asyncio.Lock()

    async def press(self, key: str) -> bool:
        """A key that no widget wanted. False if it means nothing here either."""
        action, stack = self._controller.keymap.action("app", key), self._front.stack
        if action and not self._main.is_active and action in ("cancel", stack.opened_by):
            stack.close_top()
        elif action and (self._main.is_active or action in _UNDER_ANY_SCREEN):
            await self.perform(action)
        else:
            return False
        return True

    def pass_on(self, key: events.Key) -> None:
        """A key that a dialog held back does what it would have done in the composer."""
        quits = self._controller.keymap.action("app", key.key) == "quit"
        if quits or self._front.stack.over_composer:
            self._controller.spawn(self._replay(key))

    async def perform(self, action: str) -> None:
        """Never waits for the user, since the app takes no key meanwhile."""
        controller, front, main = self._controller, self._front, self._main
        match action:
            case "browse":
                await front.browse()
            case "preview" | "help":
                front.read(action)
            case "palette":
                controller.spawn(find_and_run(controller))
            case "cycle_mode":
                cycle_mode(controller)
            case "grant":
                main.status.remark(main.tray.tray.grant())
            case "transcript":
                self._focus_transcript()
            case "search":
                self._focus_transcript()
                main.transcript.begin_search()
            case "page_up" | "page_down":
                main.transcript.page(1 if action == "page_down" else -1)
            case "edit_queued":
                take_back_last(controller)
                main.write()
            case "interrupt":
                controller.interrupt()
                main.transcript.clear_selection()
            case "cancel":
                await self._cancel()
            case "quit":
                main.app.exit()

    def _focus_transcript(self) -> None:
        self._main.set_focus(self._main.transcript, scroll_visible=False)
        self._front.stack.redirect_typed_ahead()

    async def _replay(self, key: events.Key) -> None:
        """In order, or Ctrl+C would overtake the typing that it is to clear."""
        keymap, inbox = self._controller.keymap, self._main.composer.inbox
        action, editing = keymap.action("app", key.key), keymap.action("composer", key.key)
        async with self._replaying:
            while action and not inbox.empty():
                await asyncio.sleep(_POLL_SECONDS)
            if action in _WHILE_HELD and not (editing and self._controller.composer.menu):
                await self.perform(action)
            elif editing or _text_of(key):
                inbox.put_nowait(key)

    async def _cancel(self) -> None:
        transcript = self._main.transcript
        if selected := transcript.selected_text:
            transcript.clear_selection()
            self._controller.spawn(self._front.copy(selected))
        else:
            self._main.status.remark(await self._cancelling.press())
