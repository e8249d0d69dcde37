"""What the live area holds, from the top: the open block, a question or the prompt, the status."""

import asyncio
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rich.segment import Segment

from ..ui.dialogs.base import EDGE_ROWS, Dialog
from ..ui.interface import AGAIN_SECONDS, Interface
from ..ui.status import Cell, busy_hints
from ..ui.status_line import status_line
from ..ui.text.chrome import GAP, Hint, spread
from ..ui.text.lines import Line, cells, clip, with_caret
from ..ui.text.palette import Palette, palette_for
from ..values.text import one_line
from .keyboard import Keyboard
from .prompt import InlinePrompt
from .screen import Screen
from .scrollback import Scrollback

if TYPE_CHECKING:
    from .browser import InlineBrowser

_HINTED = {"app.preview": "preview", "app.palette": "commands", "app.help": "help"}


class View:
    def __init__(
        self,
        interface: Interface,
        keyboard: Keyboard,
        leave: Callable[[], None],
        dialogs: Callable[[], list[Dialog[Any]]],
    ) -> None:
        self._interface = interface
        self._aside: Cell | None = None
        self._fading: asyncio.TimerHandle | None = None
        self.screen = Screen(keyboard, self._frame)
        self.browser: InlineBrowser | None = None  # the last one opened
        self._dialogs = dialogs
        self.prompt = InlinePrompt(interface, keyboard.presses, self.screen, leave)
        self.scrollback = Scrollback(interface, self.screen, lambda: self.palette)

    @property
    def palette(self) -> Palette:
        return palette_for(self._interface.theme, bool(os.environ.get("NO_COLOR")))

    def resized(self) -> None:
        self.screen.resized()
        self.scrollback.refresh()

    def flash(self, text: str) -> None:
        """A few words in the status line, for a moment."""
        self._aside = Cell(text, "accent") if text else None
        if self._fading:
            self._fading.cancel()
        if text:
            self._fading = asyncio.get_running_loop().call_later(AGAIN_SECONDS, self.flash, "")
        self.screen.draw_soon()

    def _frame(self) -> list[Line]:
        """The lines of the live area.

        A row is kept for the gap and one for the status. The open block gets what is left.
        """
        height, width = max(self.screen.size.rows - 2, 1), max(self.screen.size.columns - 1, 1)
        covering = [each for each in self._dialogs() if each.whole]
        if self.browser and covering[:1] == [self.browser]:
            is_on_top = self._dialogs()[0] is self.browser
            over = [] if is_on_top else self._foreground(width, height)
            return [*self.browser.page(width, height + 2 - len(over)), *over]
        lines = self._foreground(width, height)
        room = height - len(lines) if self.screen.printable.is_set() else 0
        live = self.scrollback.live[-room:] if room > 0 else []
        return [*live, [], *lines, self._status(width, hinted=not self._dialogs())]

    def _foreground(self, width: int, height: int) -> list[Line]:
        """The lines of the dialog or the prompt.

        The draft stays in view under a dialog that waits for the typing to stop.
        """
        if not (dialogs := self._dialogs()):
            return self.prompt.lines(width, height, self.palette)
        dialog = dialogs[0]
        typing = dialog.guard.up and dialog.guard.typing and len(dialogs) == 1
        typed = self.prompt.lines(width, height // 2, self.palette) if typing else []
        return [*dialog_lines(dialog, width, height - len(typed)), *typed]

    def _status(self, width: int, hinted: bool) -> Line:
        status, vi = self._interface.status_cells(), self._interface.composer.vi
        if vi and vi.label != "INSERT":
            status.insert(1, Cell(vi.label, "accent"))
        return status_line(status, self._aside, self._hints() * hinted, width, self.palette)

    def _hints(self) -> list[Hint]:
        keymap = self._interface.keymap
        idle = [(keymap.label(name), word) for name, word in _HINTED.items()]
        vi = self._interface.composer.vi
        return busy_hints(keymap, vi.mode if vi else "") if self._interface.status.busy else idle


def dialog_lines(dialog: Dialog[Any], width: int, height: int) -> list[Line]:
    """Draw a dialog.

    The cursor is on the title unless there is a field. Keys are named only while they work.
    """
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
