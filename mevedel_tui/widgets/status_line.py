"""The last row: the session's state, what is going on, and the keys of whatever has the focus.

A timer runs only while a turn does, or while a passing remark shows.
"""

from time import monotonic

from ..ui.interface import AGAIN_SECONDS, Interface
from ..ui.status import Cell, busy_hints
from ..ui.status_line import SPINNER_SECONDS, activity, status_line
from ..ui.text.chrome import Hint
from ..ui.text.palette import Palette
from .panel import Panel

_FRAME_SECONDS = 1 / 60


class StatusLine(Panel):
    DEFAULT_CSS = "StatusLine { split: bottom; height: 1; padding: 0 2; }"

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__([])
        self.palette = palette
        self._interface = interface
        self._scope: str | None = "app"
        self._busy_since: float | None = None
        self._remark, self._remark_until = "", 0.0

    def show_keys_of(self, scope: str | None) -> None:
        """Show the hints of a scope.

        None while another screen, with hints of its own, has the keys.
        """
        self._scope = scope
        self.redraw.soon()

    def renew(self) -> None:
        """A turn changes the status several times on its way to a request, and one frame serves."""
        self.redraw.after(_FRAME_SECONDS if self._interface.status.running else 0)

    def remark(self, text: str) -> None:
        self._remark, self._remark_until = text, monotonic() + AGAIN_SECONDS
        self.redraw.soon()

    def on_resize(self) -> None:
        self.redraw.soon()

    def draw(self) -> None:
        now = monotonic()
        cells = self._interface.status_cells()
        self._busy_since = (self._busy_since or now) if self._interface.status.busy else None
        if self._remark and now < self._remark_until:
            self._show(cells, Cell(self._remark, "accent"), [])
            self.redraw.after(self._remark_until - now)
        elif self._busy_since and self._scope:
            self._show(cells, activity(now - self._busy_since), self._hints())
            self.redraw.after(SPINNER_SECONDS)
        else:
            self._show(cells, None, self._hints())

    def _show(self, cells: list[Cell], aside: Cell | None, hints: list[Hint]) -> None:
        width = self.size.width
        room = 0 if self._scope == "app" else width // 2  # another part's keys are less known
        line = status_line(cells, aside, hints, width, self.palette, room)
        self.show([line], self.palette.base)

    def _hints(self) -> list[Hint]:
        keymap = self._interface.keymap
        if self._scope == "app" and self._busy_since:
            vi = self._interface.composer.vi
            return busy_hints(keymap, vi.mode if vi else "")
        return keymap.hints(self._scope) if self._scope else []
