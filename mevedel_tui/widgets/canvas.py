"""A widget that draws a list of lines, at a capped rate, and repaints only those that changed.

It never changes its virtual size, which would cost a layout pass of the whole screen.
"""

import asyncio
from time import monotonic

from rich.style import Style
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..ui.text.lines import Line
from .panel import strip_of
from .textual_fixes.painting import paint_now

FRAME_SECONDS = 1 / 20


class Canvas(ScrollView, inherit_bindings=False):
    DEFAULT_CSS = "Canvas { height: 1fr; overflow: hidden hidden; background: $background; }"

    def __init__(self, base: Style) -> None:
        super().__init__()
        self._base = base
        self._lines: list[Line] = []
        self._drawn_at = 0.0
        self._next_frame: asyncio.TimerHandle | None = None

    def lines(self) -> list[Line]:
        raise NotImplementedError

    def set_base(self, base: Style) -> None:
        self._base = base
        self.draw()
        self.refresh()

    def draw_soon(self, urgent: bool = False) -> None:
        """Whatever else happens before the frame is drawn with it. No timer runs when idle."""
        if urgent:
            self._cancel_frame()
        if self._next_frame is None and self.is_attached:
            delay = 0 if urgent else self._drawn_at + FRAME_SECONDS - monotonic()
            self._next_frame = asyncio.get_running_loop().call_later(delay, self.draw)

    def draw(self) -> None:
        self._cancel_frame()
        width, height = self.size
        if not (width and height):
            return
        before, lines = self._lines, self.lines()
        self._lines = lines + [[]] * (height - len(lines))
        self._drawn_at = monotonic()
        changed = [y for y in range(height) if before[y : y + 1] != self._lines[y : y + 1]]
        if changed:
            paint_now(self, range(changed[0], changed[-1] + 1))

    def render_line(self, y: int) -> Strip:
        return strip_of(self._lines, y, self._base)

    def on_unmount(self) -> None:
        self._cancel_frame()

    def _cancel_frame(self) -> None:
        if self._next_frame:
            self._next_frame.cancel()
            self._next_frame = None
