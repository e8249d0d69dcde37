"""The controller's `Front`, as screens. Each is imported when first needed, to spare the start."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from textual.screen import Screen

from ..controller.attention import NEEDS_ANSWER, summons, turn_news
from ..controller.controller import Controller
from ..controller.editing.clipboard import copy_text
from ..controller.front import Question
from ..rendering import code
from ..values.approvals import Answer, Approval
from ..values.text import counted, well_formed
from .app_keys import AppKeys
from .guard import GuardedScreen
from .main_screen import MainScreen
from .stack import Stack
from .terminal import TerminalApp

if TYPE_CHECKING:
    from .dialog import Stage

T = TypeVar("T")


class ScreenFront:
    def __init__(self, app: TerminalApp, controller: Controller, main: MainScreen) -> None:
        self.stack = Stack(app, main)
        self.keys = AppKeys(self, controller, main)
        self._app = app
        self._controller = controller
        self._main = main

    def start(self) -> None:
        self.stack.start()
        self._controller.turn_ended.append(lambda _, ending: self._summon(turn_news(ending)))

    async def approve(self, approval: Approval) -> Answer:
        if (answer := await self._ask(await self._approval_screen(approval))) is None:
            self._controller.interrupt()  # Ctrl+C closed it
            await asyncio.sleep(0)  # where the interrupt takes effect, if it is for this call
        return answer or Answer(False)

    async def choose(self, question: Question) -> str | None:
        from .picker import GuardedPicker, Picker

        for diff in question.diffs:
            await _load_language(diff.path)
        kind = GuardedPicker if question.unprompted else Picker
        return await self._ask(kind(question, self._stage()))

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        from .entry import EntryDialog

        return await self._ask(EntryDialog(title, initial, secret, self._stage()))

    async def perform(self, action: str) -> None:
        await self.keys.perform(action)

    async def copy(self, text: str) -> None:
        """A terminal never says whether it took the text, so neither can we."""
        self._app.copy_to_clipboard(well_formed(text))
        size = counted(len(text), "character")
        copied = await copy_text(text)
        self._main.status.remark(
            f"Copied {size}" if copied else f"Sent {size} to the terminal's clipboard"
        )

    async def browse(self, target: str = "", line: int | None = None) -> None:
        await asyncio.to_thread(import_module, ".browser.screen", __package__)
        from .browser.screen import BrowserScreen

        self.stack.open(BrowserScreen(self._controller, self._main.palette, target, line), "browse")

    def read(self, action: str) -> None:
        from .readers import HelpScreen, PreviewScreen

        kind = PreviewScreen if action == "preview" else HelpScreen
        self.stack.open(kind(self._controller, self._main.palette), action)

    async def _approval_screen(self, approval: Approval) -> Screen[Answer]:
        if approval.diffs:
            await asyncio.to_thread(import_module, ".review", __package__)
            from .review import ReviewScreen

            return ReviewScreen(approval, self._controller.keymap, self._main.palette)
        from ..rendering.approval import language_of
        from .approval import ApprovalDialog

        await _load_language(language_of(approval))
        return ApprovalDialog(approval, self._stage())

    async def _ask(self, screen: Screen[T]) -> T | None:
        if isinstance(screen, GuardedScreen):
            screen.typing = bool(self._controller.composer.draft.text) or not self._main.is_active
            self._summon(NEEDS_ANSWER)
        return await self.stack.ask(screen)

    def _stage(self) -> "Stage":
        from .dialog import Stage

        main = self._main
        return Stage(self._controller.keymap, main.palette, main if main.is_active else None)

    def _summon(self, news: str) -> None:
        if not self._app.app_focus:
            self._app.signal_terminal(summons(self._controller.services.settings.notify, news))


async def _load_language(language: str) -> None:
    if not code.is_loaded(language):
        await asyncio.to_thread(code.load, language)
