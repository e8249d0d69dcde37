"""Runs the inline front: gives each key to whoever is listening, and answers the controller."""

import asyncio
import base64
import signal
import sys
from typing import Any, TypeVar

from ..controller.attention import NEEDS_ANSWER, summons, turn_news
from ..controller.controller import Controller
from ..controller.editing.clipboard import copy_text
from ..controller.front import Question
from ..controller.interactive import begin
from ..controller.lifetime import settle_in
from ..conversation.inbox import Submission
from ..rendering.markdown import warm
from ..values.approvals import Answer, Approval
from ..values.text import counted, well_formed
from .actions import Actions
from .approving import approval_dialog
from .choosing import Picker, TextEntry, details_of
from .dialog import Dialog
from .fields import Field
from .keyboard import Keyboard, Press
from .keys import Key
from .view import View

T = TypeVar("T")


def run(controller: Controller, first: Submission | None) -> int:
    # The background is not ours, so only the terminal's own colours are sure to suit it.
    controller.theme = controller.services.settings.theme or "terminal"
    asyncio.run(InlineFront(controller).run(first))
    return 0


class InlineFront:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._leaving = asyncio.Event()
        self._keyboard = Keyboard(sys.stdin.fileno(), self._leaving.set)
        self._view = View(controller, self._keyboard)
        self._actions = Actions(controller, self._view, self._leaving.set)
        controller.composer.copy_to_terminal = self._copy_to_terminal
        controller.turn_ended.append(lambda _, ending: self._summon(turn_news(ending)))

    async def run(self, first: Submission | None) -> None:
        view, loop = self._view, asyncio.get_running_loop()
        settle_in(self._leaving.set)
        loop.add_signal_handler(signal.SIGWINCH, view.resized)
        loop.add_signal_handler(signal.SIGINT, self._interrupted)
        self._keyboard.take_lines_typed_ahead()
        view.screen.take()
        try:
            await self._converse(first)
        finally:
            view.screen.release()

    async def approve(self, approval: Approval) -> Answer:
        keymap = self._controller.keymap
        return await self._ask(await approval_dialog(approval, keymap, self._view.palette))

    async def choose(self, question: Question) -> str | None:
        view, palette = self._view, self._view.palette
        picker = Picker(
            question, await details_of(question, palette), self._controller.keymap, palette
        )
        self._controller.spawn(picker.follow(view.screen))
        return await self._ask(picker)

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        keymap = self._controller.keymap
        field = Field(keymap, initial, secret)
        return await self._ask(TextEntry(title, field, keymap, self._view.palette))

    async def perform(self, action: str) -> None:
        await self._actions.perform(action)

    async def copy(self, text: str) -> None:
        self._copy_to_terminal(text)
        size = counted(len(text), "character")
        copied = await copy_text(text)
        self._view.flash(f"Copied {size}" if copied else f"Sent {size} to the terminal's clipboard")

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
            press, when = await self._keyboard.next()
            dialog = dialogs.listener(when)
            await (self._to_dialog(dialog, press) if dialog else self._to_prompt(press, when))
            if dialogs.top is not dialog:
                dialogs.hold(typing=True)
            self._view.screen.draw_soon()

    async def _to_prompt(self, press: Press, when: float) -> None:
        if not await self._view.prompt.press(press, when) and (action := self._app_action(press)):
            self._controller.spawn(self.perform(action))
            await asyncio.sleep(0)  # it takes effect, or opens its list, before the next key

    async def _to_dialog(self, dialog: Dialog[Any], press: Press) -> None:
        match self._app_action(press):
            case "quit":
                self._leaving.set()
            case "cancel" if dialog.unprompted and self._controller.busy:
                self._controller.interrupt()
                dialog.refuse()
            case "cancel":
                dialog.refuse()
            case _:
                await dialog.press(press)

    def _app_action(self, press: Press) -> str | None:
        return self._controller.keymap.action("app", press.name) if isinstance(press, Key) else None

    async def _ask(self, dialog: Dialog[T]) -> T:
        if dialog.unprompted:
            self._summon(NEEDS_ANSWER)
        dialogs = self._view.dialogs
        return await dialogs.ask(dialog, bool(self._controller.composer.draft.text or dialogs.top))

    def _interrupted(self) -> None:
        """While the editor has the terminal, Ctrl+C is meant for it."""
        if self._view.screen.ours:
            self._leaving.set()

    def _summon(self, news: str) -> None:
        if not self._keyboard.focused:
            self._view.screen.send(summons(self._controller.services.settings.notify, news))

    def _copy_to_terminal(self, text: str) -> None:
        self._view.screen.send(
            f"\x1b]52;c;{base64.b64encode(well_formed(text).encode()).decode()}\a"
        )
