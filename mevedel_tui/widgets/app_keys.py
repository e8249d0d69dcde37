"""The `app` actions, and which of them a key may reach from under another screen."""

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


class AppKeys:
    def __init__(self, front: "ScreenFront", controller: Controller, main: MainScreen) -> None:
        self._front = front
        self._controller = controller
        self._main = main
        self._cancelling = Cancelling(controller)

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

    async def pass_on(self, key: events.Key) -> None:
        """A key that a dialog held back. It goes to the composer only if it was meant for it."""
        keymap = self._controller.keymap
        if (action := keymap.action("app", key.key)) == "interrupt":
            await self.perform(action)
        elif action:
            await self.press(key.key)
        elif self._front.stack.over_composer and (
            keymap.action("composer", key.key) or _text_of(key)
        ):
            self._main.composer.inbox.put_nowait(key)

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
                main.set_focus(main.transcript, scroll_visible=False)
            case "search":
                main.set_focus(main.transcript, scroll_visible=False)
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

    async def _cancel(self) -> None:
        transcript = self._main.transcript
        if selected := transcript.selected_text:
            transcript.clear_selection()
            self._controller.spawn(self._front.copy(selected))
        else:
            self._main.status.remark(await self._cancelling.press())
