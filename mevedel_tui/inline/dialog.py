"""Questions that take the prompt's place: a stack, as an approval can come while a list is open."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from rich.segment import Segment

from ..ui.dialogs.base import EDGE_ROWS, Dialog
from ..ui.presses import Press
from ..ui.text.chrome import GAP, spread
from ..ui.text.lines import Line, cells, clip, with_caret
from ..values.text import one_line

T = TypeVar("T")


class Dialogs:
    def __init__(self, redraw: Callable[[], None], give_back: Callable[[Press], None]) -> None:
        self._give_back = give_back
        self._redraw = redraw
        self._stack: list[Dialog[Any]] = []

    @property
    def open(self) -> list[Dialog[Any]]:
        """The top one first."""
        return [dialog for dialog in reversed(self._stack) if not dialog.answer.done()]

    @property
    def top(self) -> Dialog[Any] | None:
        return next(iter(self.open), None)

    def listener(self, press: Press) -> Dialog[Any] | None:
        return next((dialog for dialog in self.open if not dialog.guard.holds(press)), None)

    async def ask(self, dialog: Dialog[T], typing: bool = False) -> T | None:
        dialog.redraw, dialog.give_back = self._redraw, self._give_back
        self._stack.append(dialog)
        self.hold(typing)
        async with asyncio.TaskGroup() as tasks:
            beside = tasks.create_task(dialog.keep_up())
            try:
                return await dialog.answer
            finally:
                beside.cancel()
                self._stack.remove(dialog)
                self.hold(typing=False)  # a second press of the answering key is not for the next

    def hold(self, typing: bool) -> None:
        if top := self.top:
            top.hold(typing)
        self._redraw()


def dialog_lines(dialog: Dialog[Any], width: int, height: int) -> list[Line]:
    """The cursor is on the title unless there is a field. Keys are named only while they work."""
    sheet, waiting = dialog.sheet(width, max(1, height - EDGE_ROWS)), dialog.guard.up
    title = [Segment(one_line(sheet.title), dialog.palette.heading), Segment(" " * GAP)]
    foot = clip(dialog.aside(sheet.foot), width // (2 if sheet.hints else 1))
    hints = dialog.footer([] if waiting else sheet.hints, width - cells(foot) - GAP)
    return [
        with_caret(clip([*title, *dialog.aside(sheet.corner)], width), 0),
        *sheet.body,
        *([] if waiting else line for line in sheet.keys),
        spread(hints, foot, width)
        if foot and hints and not waiting
        else clip(hints or foot, width),
    ]
