"""Runs the inline front: gives each key to whoever is listening, and answers the controller."""

import asyncio
import base64
import signal
import sys
from functools import partial
from typing import Any, TypeVar

from ..launch import has_chosen_theme
from ..session.controller import Controller
from ..session.front import Question
from ..ui.composer.clipboard import copy_everywhere
from ..ui.dialogs.approval import CallApproval
from ..ui.dialogs.base import Dialog
from ..ui.dialogs.entry import TextEntry
from ..ui.dialogs.picker import Picker
from ..ui.dialogs.review import PatchReview
from ..ui.interactive import begin
from ..ui.notifications import NEEDS_ANSWER, summons, turn_news
from ..ui.presses import Press
from ..ui.signals import settle_in
from ..ui.text.markdown import warm
from ..values.approvals import Answer, Approval
from ..values.submission import Submission
from .actions import Actions
from .keyboard import Keyboard
from .view import View

T = TypeVar("T")


def run(controller: Controller, first: Submission | None) -> int:
    # The background is not ours, so only the terminal's own colours are sure to suit it.
    if not has_chosen_theme(controller):
        controller.theme = "terminal"
    asyncio.run(InlineFront(controller).run(first))
    return 0


class InlineFront:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._leaving = asyncio.Event()
        self._keyboard = Keyboard(sys.stdin.fileno(), self._leaving.set)
        self._view = View(controller, self._keyboard, self._leaving.set)
        self._actions = Actions(controller, self._view, self._leaving.set)
        controller.composer.copy_to_terminal = self._copy_to_terminal
        controller.turn_ended.append(lambda _, ending: self._summon(turn_news(ending)))

    async def run(self, first: Submission | None) -> None:
        view, loop = self._view, asyncio.get_running_loop()
        settle_in(self._leaving.set, lambda: view.screen.ours)
        loop.add_signal_handler(signal.SIGWINCH, view.resized)
        self._keyboard.take_lines_typed_ahead()
        view.screen.take()
        try:
            await self._converse(first)
        finally:
            view.screen.release()

    async def approve(self, approval: Approval) -> Answer:
        kind = partial(PatchReview, whole=False) if approval.diffs else CallApproval
        dialog = kind(approval, self._controller.keymap, self._view.palette)
        return await self._ask(dialog) or Answer(False)

    async def choose(self, question: Question) -> str | None:
        return await self._ask(Picker(question, self._controller.keymap, self._view.palette))

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        keymap, palette = self._controller.keymap, self._view.palette
        return await self._ask(TextEntry(title, keymap, palette, initial, secret))

    async def perform(self, action: str) -> None:
        await self._actions.perform(action)

    async def copy(self, text: str) -> None:
        self._view.flash(await copy_everywhere(text, self._copy_to_terminal))

    async def _converse(self, first: Submission | None) -> None:
        """Until the user leaves, or a fault of ours is raised. Either way the session is closed."""
        printing = asyncio.create_task(self._view.scrollback.keep_up())
        serving = asyncio.create_task(self._serve())
        for task in (printing, serving):
            task.add_done_callback(lambda _: self._leaving.set())
        try:
            begin(self._controller, self, first)
            self._controller.spawn(asyncio.to_thread(warm))
            await self._leaving.wait()
        finally:
            serving.cancel()
            try:
                await self._controller.close()
            finally:
                self._view.scrollback.end()
                await printing
        if not serving.cancelled():
            serving.result()

    async def _serve(self) -> None:
        dialogs = self._view.dialogs
        while True:
            press = await self._keyboard.presses.next()
            action = self._controller.keymap.action("app", press.name)
            if dialog := dialogs.listener(press):
                await self._to_dialog(dialog, press, action)
            elif not await self._view.prompt.take(press) and action:
                self._controller.spawn(self.perform(action))
            if dialogs.top is not dialog:
                dialogs.hold(typing=True)
            self._view.screen.draw_soon()
            await asyncio.sleep(0)  # it takes effect, or opens its list, before the next key

    async def _to_dialog(self, dialog: Dialog[Any], press: Press, action: str | None) -> None:
        if action == "quit":
            self._leaving.set()
        elif action == "cancel":
            if dialog.unprompted and self._controller.busy:
                self._controller.interrupt()
            dialog.close()
        else:
            await dialog.take(press)

    async def _ask(self, dialog: Dialog[T]) -> T | None:
        await dialog.prepare()
        if dialog.unprompted:
            self._summon(NEEDS_ANSWER)
        dialogs = self._view.dialogs
        return await dialogs.ask(dialog, bool(self._controller.composer.draft.text or dialogs.top))

    def _summon(self, news: str) -> None:
        if not self._keyboard.focused:
            self._view.screen.send(summons(self._controller.services.settings.notify, news))

    def _copy_to_terminal(self, text: str) -> None:
        self._view.screen.send(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a")
