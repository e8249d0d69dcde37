"""The full screen as a front: each dialog is a screen over the main one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager
from contextvars import Context, copy_context
from importlib import import_module
from typing import Any

from textual.screen import Screen

from ..commands.base import OptionPreview
from ..settings.schema import Theme
from ..ui.dialogs.base import Dialog
from ..ui.front import OVER_A_DIALOG, ScreenFront
from ..ui.interface import Interface
from ..ui.presses import Pasted, Press
from ..ui.text.palette import Palette, palette_for
from ..values.questions import Question
from .dialog import DialogScreen
from .main_screen import MainScreen
from .textual_fixes.app import FixedApp
from .theme import textual_theme

_UNDER_ANY_SCREEN = ("quit", "help")
_AGENT = "history://root/"  # an agent has a better view than the browser's
_WHILE_HELD = ("cancel", "interrupt")


class FullScreenFront(ScreenFront):
    def __init__(self, app: FixedApp, interface: Interface, main: MainScreen) -> None:
        super().__init__(interface, main.tray.tray)
        self._app = app
        self._main = main
        self.dock_context = main.toggle_context
        self._context = Context()
        self._screen_changed = asyncio.Event()

    def start(self) -> None:
        """Call this from the app, whose context every dialog is then pushed in.

        In Textual a screen belongs to whoever pushed it, and anyone else may be gone by then.
        """
        self._context = copy_context()
        self._app.screen_change_signal.subscribe(self._app, lambda _: self._clear_away())

    @property
    def palette(self) -> Palette:
        return self._main.palette

    @property
    def covered(self) -> bool:
        return not self._main.is_active

    def remark(self, text: str) -> None:
        self._main.status.remark(text)

    @property
    def away(self) -> bool:
        return not self._app.app_focus

    def signal(self, sequence: str) -> None:
        self._app.signal_terminal(sequence)

    def leave(self) -> None:
        self._app.exit()

    def suspended(self) -> AbstractContextManager[None]:
        return self._app.terminal_lent()

    def use_theme(self, theme: Theme) -> None:
        super().use_theme(theme)
        if (palette := palette_for(theme, self._app.no_color)) is not self.palette:
            self._app.register_theme(colours := textual_theme(palette))
            self._app.theme = colours.name
            self._main.set_palette(palette)

    def retype(self, press: Press) -> None:
        self._main.write()
        super().retype(press)

    @asynccontextmanager
    async def showing(self, dialog: Dialog[Any]) -> AsyncIterator[None]:
        self._push(DialogScreen(dialog, None if self.covered else self._main, self._pass_on))
        dialog.answer.add_done_callback(lambda _: self._clear_away(), context=self._context.copy())
        yield

    async def choose(self, question: Question, preview: OptionPreview | None = None) -> str | None:
        while question.unprompted and self.covered:  # typing closes it, and must reach the composer
            self._screen_changed.clear()
            await self._screen_changed.wait()
        return await super().choose(question, preview)

    async def browse(self, target: str = "", line: int | None = None) -> None:
        if target.startswith(_AGENT) and "/" not in (agent := target.removeprefix(_AGENT)):
            return await self.perform(f"agents {agent}")
        await asyncio.to_thread(import_module, ".browser", __package__)
        from .browser import BrowserScreen

        screen = BrowserScreen(self.interface, self.palette, target, line)
        if isinstance(top := self._app.screen, DialogScreen):
            top.on_return = self.resume
        self._push(screen)

    async def open_file(self, path: str, line: int | None = None) -> None:
        await self.browse(path, line)

    async def perform(self, action: str) -> None:
        transcript = self._main.transcript
        match action:
            case "transcript":
                transcript.enter()
            case "search":
                transcript.begin_search()
            case "page_up" | "page_down":
                transcript.page(1 if action == "page_down" else -1)
            case "cancel" if selected := transcript.selected_text:
                transcript.clear_selection()
                self.interface.spawn(self.copy(selected))
            case _:
                await super().perform(action)
        if action == "edit_queued":
            self._main.write()
        elif action == "interrupt":
            transcript.clear_selection()

    async def take(self, press: Press) -> None:
        """What no widget wanted."""
        action, top = self.interface.keymap.action("app", press.name), self._app.screen
        dialog = top.dialog if isinstance(top, DialogScreen) else None
        if isinstance(press, Pasted):
            self._main.write()
            await self._main.composer.take(press)
        elif dialog and (action != "help" or self._openers.get(dialog) == action):
            await self.perform_over(dialog, action)
        elif action and (not self.covered or action in _UNDER_ANY_SCREEN):
            await self.perform(action)

    async def _pass_on(self, press: Press) -> None:
        """What a dialog held back does what it would have done in the composer."""
        action, main = self.interface.keymap.action("app", press.name), self._main
        if not self.held_back(press):
            return
        if action in ("quit", "sessions", *OVER_A_DIALOG) or isinstance(press, Pasted):
            await self.take(press)
        elif len(self._app.screen_stack) <= 2 and main.focused is main.composer:
            taken = await main.composer.take(press)
            if not taken and action in _WHILE_HELD:
                await self.perform(action)

    def _push(self, screen: Screen[None]) -> None:
        if self._app.is_running:  # else the asker is about to be cancelled
            self._context.run(lambda: self._app.push_screen(screen))

    def _clear_away(self) -> None:
        """Take the answered dialogs off the top."""
        self._screen_changed.set()
        app = self._app
        while app.is_running and isinstance(top := app.screen, DialogScreen):
            if not top.dialog.answer.done():
                return
            app.pop_screen()
