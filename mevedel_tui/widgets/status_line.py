"""The last row: the session's state, what is going on, and the keys of whatever has the focus.

A timer runs only while a turn does, or while a passing remark shows.
"""

import asyncio
from time import monotonic

from ..session.controller import Controller
from ..ui.cancelling import AGAIN_SECONDS
from ..ui.status import Cell, busy_hints, status_cells
from ..ui.status_line import SPINNER_SECONDS, activity, status_line
from ..ui.text.chrome import Hint
from ..ui.text.palette import Palette
from .panel import Panel


class StatusLine(Panel):
    DEFAULT_CSS = "StatusLine { height: 1; padding: 0 2; }"

    def __init__(self, controller: Controller, palette: Palette) -> None:
        super().__init__([])
        self.palette = palette
        self._controller = controller
        self._scope: str | None = "app"
        self._cells: list[Cell] | None = None
        self._busy_since: float | None = None
        self._remark, self._remark_until = "", 0.0
        self._next: asyncio.Handle | None = None

    def renew(self) -> None:
        """However many changes come at once, the state is read once."""
        self._cells = None
        self._draw_in(0)

    def show_keys_of(self, scope: str | None) -> None:
        """None while another screen, with hints of its own, has the keys."""
        self._scope = scope
        self._draw_in(0)

    def remark(self, text: str) -> None:
        self._remark, self._remark_until = text, monotonic() + AGAIN_SECONDS
        self._draw_in(0)

    def on_resize(self) -> None:
        self._draw_in(0)

    def _draw_in(self, seconds: float) -> None:
        if self._next:
            self._next.cancel()
        self._next = asyncio.get_running_loop().call_later(seconds, self._draw)

    def _draw(self) -> None:
        if not self.drawable:
            return
        now = monotonic()
        self._cells = self._cells or status_cells(self._controller)
        self._busy_since = (self._busy_since or now) if self._controller.busy else None
        if self._remark and now < self._remark_until:
            self._show(self._cells, Cell(self._remark, "accent"), [])
            self._draw_in(self._remark_until - now)
        elif self._busy_since and self._scope:
            self._show(self._cells, activity(now - self._busy_since), self._hints())
            self._draw_in(SPINNER_SECONDS)
        else:
            self._show(self._cells, None, self._hints())

    def _show(self, cells: list[Cell], aside: Cell | None, hints: list[Hint]) -> None:
        line = status_line(cells, aside, hints, self.size.width, self.palette)
        self.show([line], self.palette.base)

    def _hints(self) -> list[Hint]:
        keymap = self._controller.keymap
        if self._scope == "app" and self._busy_since:
            return busy_hints(keymap)
        return keymap.hints(self._scope) if self._scope else []
