"""Between the transcript and the composer: the waiting messages, then the draft's mentions."""

import asyncio

from ..session.controller import Controller
from ..ui.status_line import tray_lines, waiting_lines
from ..ui.text.lines import Line
from ..ui.text.palette import Palette
from ..ui.tray import Tray
from ..ui.waiting import Waiting
from ..values.submission import Submission
from .panel import Panel

_SHARE_OF_SCREEN = 1 / 4
_MARGIN = 2
_SETTLING_SECONDS = 0.15  # a message that goes out sooner never flashes up as waiting


class TrayView(Panel):
    DEFAULT_CSS = f"TrayView {{ padding: 0 {_MARGIN}; }}"

    def __init__(self, controller: Controller, palette: Palette) -> None:
        super().__init__()
        self.palette = palette
        self.tray = Tray(controller, self._draw_soon)
        self._waiting = Waiting(controller)
        self._settled: list[Submission] = []
        self._room = 0

    def renew(self) -> None:
        messages = list(self._waiting.messages)
        if any(message not in self._settled for message in messages):
            asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._settle, messages)
        self._draw_soon()

    def make_room(self, rows: int) -> None:
        """Stand empty under a dialog, so that it hides none of the transcript."""
        if rows != self._room:
            self._room = rows
            self._draw_soon()

    def on_resize(self) -> None:
        self._draw_soon()

    def _settle(self, messages: list[Submission]) -> None:
        self._settled = messages
        self._draw_soon()

    def _draw_soon(self) -> None:
        asyncio.get_running_loop().call_soon(self._draw)

    def _draw(self) -> None:
        if self.drawable:
            width = self.app.size.width - 2 * _MARGIN
            lines = [*self._waiting_lines(width), *self._mention_lines(width)]
            self.show([[]] * self._room or (lines and [[], *lines]), self.palette.base)

    def _waiting_lines(self, width: int) -> list[Line]:
        waiting = self._waiting
        rows = [waiting.row(each) for each in waiting.messages if each in self._settled]
        return waiting_lines(rows, waiting.advice(), width, self.palette)

    def _mention_lines(self, width: int) -> list[Line]:
        if not (rows := self.tray.rows()):
            return []
        height = max(2, int(self.app.size.height * _SHARE_OF_SCREEN))
        return tray_lines(rows, self.tray.total(), width, height, self.palette)
