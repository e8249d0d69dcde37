"""Between the transcript and the composer: the checklist, waiting messages and mentions."""

import asyncio

from ..ui.checklist import checklist_lines, checklist_room
from ..ui.interface import Interface
from ..ui.text.palette import Palette
from ..ui.tray import Tray, waiting_lines
from ..values.submission import Submission
from .panel import Panel

_SHARE_OF_SCREEN = 1 / 4
_MARGIN = 2
_SETTLING_SECONDS = 0.15  # a message that goes out sooner never flashes up as waiting


class TrayView(Panel):
    DEFAULT_CSS = f"TrayView {{ padding: 0 {_MARGIN}; }}"

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__()
        self.palette = palette
        self.tray = Tray(interface, self.redraw.soon)
        self._interface = interface
        self._settled: list[Submission] = []
        self._room = 0

    def renew(self) -> None:
        messages = [each.message for each in self._interface.status.waiting]
        if any(message not in self._settled for message in messages):
            asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._settle, messages)
        self.redraw.soon()

    def make_room(self, rows: int) -> None:
        """Stand empty under a dialog, so that it hides none of the transcript."""
        if rows != self._room:
            self._room = rows
            self.redraw.soon()

    def on_resize(self) -> None:
        self.redraw.soon()

    def _settle(self, messages: list[Submission]) -> None:
        self._settled = messages
        self.redraw.soon()

    def draw(self) -> None:
        width = self.size.width or self.app.size.width - 2 * _MARGIN  # before its first layout
        height = max(2, int(self.app.size.height * _SHARE_OF_SCREEN))
        status = self._interface.status
        waiting = [each for each in status.waiting if each.message in self._settled]
        room = checklist_room(self.app.size.height, status.running)
        lines = [
            *checklist_lines(status.tasks, width, room, self.palette),
            *waiting_lines(waiting, self._interface, width, self.palette),
            *self.tray.lines(width, height, self.palette),
        ]
        self.show([[]] * self._room or (lines and [[], *lines]), self.palette.base)
