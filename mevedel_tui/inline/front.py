"""Runs the inline front: gives each key to whoever is listening, and answers the interface."""

import asyncio
import base64
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from importlib import import_module
from typing import Any

from ..settings.schema import Theme
from ..ui.dialogs.base import Dialog
from ..ui.front import ScreenFront
from ..ui.interface import Interface
from ..ui.presses import Press
from ..ui.signals import set_up_process
from ..ui.text.markdown import warm
from ..ui.text.palette import Palette
from ..values.events import Event
from ..values.submission import Submission
from .keyboard import Keyboard
from .view import View

_SCROLLING = "Use your terminal's own scrolling here"
_SEARCHING = "Use your terminal's own search here. Ours needs the full screen."


async def run(interface: Interface, first: Submission | None) -> int:
    await InlineFront(interface).run(first)
    return 0


class InlineFront(ScreenFront):
    full_screen = False

    def __init__(self, interface: Interface) -> None:
        self._leaving = asyncio.Event()
        self._keyboard = Keyboard(sys.stdin.fileno(), self.leave)
        self._view = View(interface, self._keyboard, self.quit, lambda: self.dialogs)
        super().__init__(interface, self._view.prompt.tray)
        interface.composer.copy_to_terminal = self._copy_to_terminal
        self._named = ""
        interface.watch(self._name_what_is_loaded)

    async def run(self, first: Submission | None) -> None:
        view, loop = self._view, asyncio.get_running_loop()
        set_up_process(self.leave, self.interface.report, lambda: view.screen.ours)
        loop.add_signal_handler(signal.SIGWINCH, view.resized)
        self._keyboard.take_lines_typed_ahead()
        view.screen.take()
        try:
            await self._converse(first)
        finally:
            view.screen.release()

    @property
    def palette(self) -> Palette:
        return self._view.palette

    def remark(self, text: str) -> None:
        self._view.flash(text)

    @property
    def away(self) -> bool:
        return not self._keyboard.focused

    def signal(self, sequence: str) -> None:
        self._view.screen.send(sequence)

    def leave(self) -> None:
        self._leaving.set()

    def suspended(self) -> AbstractContextManager[None]:
        return self._view.screen.lent()

    def use_theme(self, theme: Theme) -> None:
        super().use_theme(theme)
        self._view.scrollback.refresh()

    @asynccontextmanager
    async def showing(self, dialog: Dialog[Any]) -> AsyncIterator[None]:
        screen = self._view.screen
        dialog.redraw = screen.draw_soon
        self._keyboard.presses.wake()  # those that wait for the browser may be for this
        if dialog.whole and not screen.wholes:
            await screen.printable.wait()
        try:
            with screen.whole() if dialog.whole else nullcontext():
                yield
        finally:
            screen.draw_soon()

    async def open_file(self, path: str, line: int | None = None) -> None:
        await asyncio.to_thread(import_module, ".browser", __package__)
        from .browser import InlineBrowser

        presses, lent = self._keyboard.presses, self.terminal_lent
        self._view.browser = InlineBrowser(
            self.interface, self.palette, presses, lent, (path, line)
        )
        self.interface.spawn(self.ask(self._view.browser))

    async def perform(self, action: str) -> None:
        if action == "search":
            self.interface.say(_SEARCHING)
        elif action in ("page_up", "page_down"):
            self.remark(_SCROLLING)
        else:
            await super().perform(action)

    async def _converse(self, first: Submission | None) -> None:
        """Run until the user leaves, or a fault of ours is raised.

        Either way the session is closed.
        """
        printing = asyncio.create_task(self._view.scrollback.keep_up())
        serving = asyncio.create_task(self._serve())
        for task in (printing, serving):
            task.add_done_callback(lambda _: self._leaving.set())
        try:
            self.interface.start(self, first)
            self.interface.spawn(asyncio.to_thread(warm))
            await self._leaving.wait()
        finally:
            serving.cancel()
            try:
                await self.interface.close()
            finally:
                self._view.scrollback.end()
                await printing
        if not serving.cancelled():
            serving.result()

    async def _serve(self) -> None:
        while True:
            press = await self._keyboard.presses.next(self._is_busy)
            action = self.interface.keymap.action("app", press.name)
            dialog = next((d for d in self.dialogs if not d.guard.holds(press)), None)
            is_wanted = self.dialogs[:1] == [dialog] or self.held_back(press)
            if is_wanted and dialog:
                await self._to_dialog(dialog, press, action)
            elif is_wanted and not await self._view.prompt.take(press) and action:
                await self.interface.attempt(self.perform(action))
            self._view.screen.draw_soon()
            await asyncio.sleep(0)  # it takes effect, or opens its list, before the next key

    def _is_busy(self) -> bool:
        browser = self._view.browser
        return bool(browser and self.dialogs[:1] == [browser] and browser.busy)

    async def _to_dialog(self, dialog: Dialog[Any], press: Press, action: str | None) -> None:
        if action in ("quit", "sessions", "cancel") or not await dialog.take(press):
            await self.perform_over(dialog, action)

    def _name_what_is_loaded(self, event: Event) -> None:
        """There is no welcome view here to do it."""
        if not self._named and (loaded := self.interface.loaded):
            self._named = loaded
            self.interface.say(f"Loaded {loaded}. /context shows all that the model holds.")

    def _copy_to_terminal(self, text: str) -> None:
        self._view.screen.send(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a")
