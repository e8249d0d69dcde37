"""A dialog as a box that rises from the bottom, and pushes the transcript up out of its way.

It is one widget that draws ready lines, so no text in it can be taken for markup. The
transcript and the dialog scroll as one page: a page key that the dialog has no room for moves the
transcript, which then gets half of the screen.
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
_LOWEST_SHARED = 20  # rows; in fewer, a dialog may take them all
_TRANSCRIPT_SHARE, _READING_SHARE = 1 / 6, 1 / 2  # of the screen, at least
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
        self._lines: list[Line] = []
        self._reading_back = False  # in the transcript
        self.on_return: Callable[[], None] | None = None  # from a screen that lies over it
        dialog.redraw = self.draw
        dialog.answer.add_done_callback(lambda _: self._follow_again())

    @property
    def caret(self) -> Offset | None:
        return None if self.dialog.guard.up else self.panel.caret

    def compose(self) -> ComposeResult:
        yield self.panel

    async def take(self, press: Press) -> bool:
        self._note_return()
        action = self.dialog.keymap.action("app", press.name)
        if self.dialog.guard.holds(press):
            await self._held(press)
        elif self._beneath and action in ("page_up", "page_down"):
            await self._page(press, down=action == "page_down")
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
        if self.is_active:
            self._note_return()
        self.draw()

    def draw(self) -> None:
        if not self.panel.drawable or self.dialog.answer.done():
            return
        floor = self._beneath.floor(self.dialog.guard.typing) if self._beneath else 0
        width, height = self.app.size
        share = _READING_SHARE if self._reading_back else _TRANSCRIPT_SHARE
        above = int(height * share) if self._beneath and height >= _LOWEST_SHARED else 0
        lines = self._lines = self._boxed(max(width, _NARROWEST), height - floor - above)
        if self._beneath:
            self._beneath.make_room(floor + len(lines))
        self.panel.styles.offset = (0, -floor)
        self.panel.show(lines, self.dialog.palette.base)

    def _in_body(self, event: events.MouseEvent) -> Offset:
        return event.screen_offset - self.panel.region.offset - _BODY

    def _note_return(self) -> None:
        """A key can come before Textual says that the screen is on top again."""
        if returned := self.on_return:
            self.on_return = None
            returned()

    def _wheel(self, rows: int, event: events.MouseEvent) -> None:
        if event.screen_y < self.panel.region.y:
            self._move_transcript(rows)
        else:
            self.dialog.wheel(rows, self._in_body(event).y)
        self.draw()

    async def _page(self, press: Press, down: bool) -> None:
        """A dialog that the key has not changed was at its end, so no dialog need say that."""
        before = self._lines
        if not (self._reading_back and down):
            await self.dialog.take(press)
            self.draw()
        if self._lines == before:
            rows = max(1, int(self.app.size.height * _READING_SHARE) - 2)
            self._move_transcript(rows if down else -rows)

    def _move_transcript(self, rows: int) -> None:
        if self._beneath:
            before = (transcript := self._beneath.transcript).lines()
            transcript.move(rows)
            moved = transcript.lines() != before
            self._reading_back = (
                (self._reading_back or moved) if rows < 0 else (self._reading_back and moved)
            )

    def _follow_again(self) -> None:
        if self._beneath and self._reading_back:
            self._beneath.transcript.follow()

    def _boxed(self, width: int, height: int) -> list[Line]:
        dialog, palette = self.dialog, self.dialog.palette
        sheet = dialog.sheet(width - BOX_EDGES, max(1, height - EDGE_ROWS))
        top = [Segment(one_line(sheet.title), palette.strong)], dialog.aside(sheet.corner)
        foot = dialog.aside(sheet.foot)
        bottom = dialog.footer(sheet.hints, width - 2 * BOX_EDGES - cells(foot)), foot
        return boxed([*sheet.body, *sheet.keys], top, bottom, width, palette.accent)
