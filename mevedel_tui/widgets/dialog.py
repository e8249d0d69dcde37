"""A dialog as a box that rises from the bottom, and pushes the transcript up out of its way.

It is one widget that draws ready lines, so no text in it can be taken for markup.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset
from textual.screen import ModalScreen

from ..ui.dialogs.base import EDGE_ROWS, Dialog
from ..ui.presses import Press
from ..ui.text.chrome import BOX_EDGES, boxed
from ..ui.text.lines import Line, cells
from ..ui.text.scroll import WHEEL_LINES
from ..values.text import one_line
from .main_screen import MainScreen
from .panel import Panel
from .textual_fixes.app import KeyTaker

_NARROWEST = 12  # cells; a narrower terminal cuts the box
_BODY = Offset(BOX_EDGES // 2, 1)  # in the box


class DialogScreen(ModalScreen[None], KeyTaker, inherit_bindings=False):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    DialogScreen {
        background: transparent;
        overflow: hidden;
        &.-whole { background: $background; }
        Panel { dock: bottom; }
    }
    """

    def __init__(
        self,
        dialog: Dialog[Any],
        beneath: MainScreen | None,
        held: Callable[[Press], Awaitable[None]],
    ) -> None:
        """`held` gets what is typed before the dialog listens."""
        super().__init__(classes=("-whole" if dialog.whole else ""))
        self.dialog = dialog
        self.panel = Panel()
        self._beneath = None if dialog.whole else beneath
        self._held = held
        dialog.redraw = self.draw

    @property
    def caret(self) -> Offset | None:
        return None if self.dialog.guard.up else self.panel.caret

    def compose(self) -> ComposeResult:
        yield self.panel

    async def take(self, press: Press) -> bool:
        if self.dialog.guard.holds(press):
            self.dialog.hold(typing=True)
            await self._held(press)
        elif not await self.dialog.take(press):
            return False
        self.draw()
        return True

    def on_click(self, event: events.Click) -> None:
        if not self.dialog.guard.up:
            self.dialog.click(*self._in_body(event))
            self.draw()

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self._wheel(-WHEEL_LINES, event)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        self._wheel(WHEEL_LINES, event)

    def on_resize(self) -> None:
        self.draw()

    def on_screen_resume(self) -> None:
        self.draw()

    def draw(self) -> None:
        if not self.panel.drawable or self.dialog.answer.done():
            return
        floor = self._beneath.floor(self.dialog.guard.typing) if self._beneath else 0
        lines = self._boxed(max(self.app.size.width, _NARROWEST), self.app.size.height - floor)
        if self._beneath:
            self._beneath.make_room(floor + len(lines) + 1)
        self.panel.styles.offset = (0, -floor)
        self.panel.show(lines, self.dialog.palette.base)

    def _in_body(self, event: events.MouseEvent) -> Offset:
        return event.screen_offset - self.panel.region.offset - _BODY

    def _wheel(self, rows: int, event: events.MouseEvent) -> None:
        if self._beneath and event.screen_y < self.panel.region.y:
            self._beneath.transcript.move(rows)
        else:
            self.dialog.wheel(rows, self._in_body(event).y)
            self.draw()

    def _boxed(self, width: int, height: int) -> list[Line]:
        dialog, palette = self.dialog, self.dialog.palette
        sheet = dialog.sheet(width - BOX_EDGES, max(1, height - EDGE_ROWS))
        top = [Segment(one_line(sheet.title), palette.strong)], dialog.aside(sheet.corner)
        foot = dialog.aside(sheet.foot)
        bottom = dialog.footer(sheet.hints, width - 2 * BOX_EDGES - cells(foot)), foot
        return boxed([*sheet.body, *sheet.keys], top, bottom, width, palette.accent)
