"""The controller's `Front`, as screens. Most are imported when first needed, to spare the start."""

import asyncio
from importlib import import_module
from typing import TypeVar

from ..session.controller import Controller
from ..session.front import Question
from ..ui.composer.clipboard import copy_everywhere
from ..ui.dialogs.base import Dialog
from ..ui.interactive import give_back
from ..ui.notifications import NEEDS_ANSWER, summons, turn_news
from ..ui.presses import Press
from ..values.approvals import Answer, Approval
from .app_keys import AppKeys
from .main_screen import MainScreen
from .stack import Stack
from .textual_fixes.app import FixedApp

T = TypeVar("T")


class ScreenFront:
    def __init__(self, app: FixedApp, controller: Controller, main: MainScreen) -> None:
        self.keys = AppKeys(self, controller, main)
        self.stack = Stack(app, main, self.keys.pass_on)
        self._app = app
        self._controller = controller
        self._main = main

    def start(self) -> None:
        self.stack.start()
        self._controller.turn_ended.append(lambda _, ending: self._summon(turn_news(ending)))

    async def approve(self, approval: Approval) -> Answer:
        if (answer := await self._ask(await self._approval_dialog(approval))) is None:
            self._controller.interrupt()  # Ctrl+C closed it
            await asyncio.sleep(0)  # where the interrupt takes effect, if it is for this call
        return answer or Answer(False)

    async def choose(self, question: Question) -> str | None:
        from ..ui.dialogs.picker import Picker

        if question.unprompted:  # typing closes it, and the words must then reach the composer
            await self.stack.until_empty()
        return await self._ask(Picker(question, self._controller.keymap, self._main.palette))

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        from ..ui.dialogs.entry import TextEntry

        keymap, palette = self._controller.keymap, self._main.palette
        return await self._ask(TextEntry(title, keymap, palette, initial, secret))

    async def perform(self, action: str) -> None:
        await self.keys.perform(action)

    async def copy(self, text: str) -> None:
        self._main.status.remark(await copy_everywhere(text, self._app.copy_to_clipboard))

    async def browse(self, target: str = "", line: int | None = None) -> None:
        await asyncio.to_thread(import_module, ".browser", __package__)
        from .browser import BrowserScreen

        self.stack.open(BrowserScreen(self._controller, self._main.palette, target, line), "browse")

    def read(self, action: str) -> None:
        from ..ui.dialogs.readers import Help, RequestPreview

        kind = RequestPreview if action == "preview" else Help
        self.stack.show(kind(self._controller, self._main.palette), action)

    async def _approval_dialog(self, approval: Approval) -> Dialog[Answer]:
        await asyncio.to_thread(import_module, "..ui.dialogs.review", __package__)
        from ..ui.dialogs.approval import CallApproval
        from ..ui.dialogs.review import PatchReview

        keymap, palette = self._controller.keymap, self._main.palette
        if approval.diffs:
            return PatchReview(approval, keymap, palette, whole=True)
        return CallApproval(approval, keymap, palette)

    async def _ask(self, dialog: Dialog[T]) -> T | None:
        await dialog.prepare()
        dialog.give_back = self._give_back
        typing = bool(self._controller.composer.draft.text) or not self._main.is_active
        self.stack.show(dialog)
        dialog.hold(typing)
        if dialog.unprompted:
            self._summon(NEEDS_ANSWER)
        return await dialog.answer

    def _give_back(self, press: Press) -> None:
        self._main.write()
        give_back(self._controller, press)

    def _summon(self, news: str) -> None:
        if not self._app.app_focus:
            self._app.signal_terminal(summons(self._controller.services.settings.notify, news))
