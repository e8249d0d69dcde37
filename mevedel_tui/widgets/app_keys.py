"""The `app` actions, and which of them a key may reach from under another screen."""

from typing import TYPE_CHECKING

from ..commands.submitting import take_back_last
from ..session.controller import Controller
from ..ui.cancelling import Cancelling
from ..ui.presses import Pasted, Press
from .main_screen import MainScreen

if TYPE_CHECKING:
    from .front import ScreenFront

_UNDER_ANY_SCREEN = ("quit", "help", "page_up", "page_down")
_WHILE_HELD = ("cancel", "interrupt")


class AppKeys:
    def __init__(self, front: "ScreenFront", controller: Controller, main: MainScreen) -> None:
        self._front = front
        self._controller = controller
        self._main = main
        self._cancelling = Cancelling(controller)

    async def take(self, press: Press) -> None:
        """What no widget wanted."""
        action, stack = self._controller.keymap.action("app", press.name), self._front.stack
        if isinstance(press, Pasted):
            self._main.write()
            await self._main.composer.take(press)
        elif action and not self._main.is_active and action in ("cancel", stack.opened_by):
            stack.close_top()
        elif action and (self._main.is_active or action in _UNDER_ANY_SCREEN):
            await self.perform(action)

    async def pass_on(self, press: Press) -> None:
        """What a dialog held back does what it would have done in the composer."""
        action = self._controller.keymap.action("app", press.name)
        if action == "quit" or isinstance(press, Pasted):
            await self.take(press)
        elif self._front.stack.over_composer:
            taken = await self._main.composer.take(press)
            if not taken and action in _WHILE_HELD:
                await self.perform(action)

    async def perform(self, action: str) -> None:
        """Never waits for the user, since the app takes no key meanwhile."""
        controller, front, main = self._controller, self._front, self._main
        match action:
            case "browse":
                await front.browse()
            case "preview" | "help":
                front.read(action)
            case "palette":
                from ..ui.command_palette import find_and_run

                controller.spawn(find_and_run(controller))
            case "cycle_mode":
                controller.cycle_mode()
            case "grant":
                main.status.remark(main.tray.tray.grant())
            case "transcript":
                main.transcript.enter()
            case "search":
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
