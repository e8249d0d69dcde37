"""What the live area holds, from the top: the open block, a question or the prompt, the status."""

import asyncio
import os
from collections.abc import Callable
from functools import partial

from ..session.controller import Controller
from ..ui.cancelling import AGAIN_SECONDS
from ..ui.interactive import give_back
from ..ui.status import Cell, busy_hints, status_cells
from ..ui.status_line import status_line
from ..ui.text.chrome import Hint
from ..ui.text.lines import Line
from ..ui.text.palette import Palette, palette_for
from .dialog import Dialogs, dialog_lines
from .keyboard import Keyboard
from .prompt import Prompt
from .screen import Screen
from .scrollback import Scrollback

_HINTED = {"app.preview": "preview", "app.palette": "commands", "app.help": "help"}


class View:
    def __init__(
        self, controller: Controller, keyboard: Keyboard, leave: Callable[[], None]
    ) -> None:
        self._controller = controller
        self._aside: Cell | None = None
        self._fading: asyncio.TimerHandle | None = None
        self.screen = Screen(keyboard, self._frame)
        self.dialogs = Dialogs(self.screen.draw_soon, partial(give_back, controller))
        self.prompt = Prompt(controller, keyboard.presses, self.screen, leave)
        self.scrollback = Scrollback(controller, self.screen, lambda: self.palette)

    @property
    def palette(self) -> Palette:
        return palette_for(self._controller.theme, bool(os.environ.get("NO_COLOR")))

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
        """A row is kept for the gap and one for the status. The open block gets what is left."""
        height, width = max(self.screen.size.rows - 2, 1), max(self.screen.size.columns - 1, 1)
        lines = self._foreground(width, height)
        room = height - len(lines) if self.screen.printable.is_set() else 0
        live = self.scrollback.live[-room:] if room > 0 else []
        return [*live, [], *lines, self._status(width, hinted=not self.dialogs.top)]

    def _foreground(self, width: int, height: int) -> list[Line]:
        """The draft stays in view under a dialog that waits for the typing to stop."""
        if not (dialog := self.dialogs.top):
            return self.prompt.lines(width, height, self.palette)
        typing = dialog.guard.up and dialog.guard.typing and len(self.dialogs.open) == 1
        typed = self.prompt.lines(width, height // 2, self.palette) if typing else []
        return [*dialog_lines(dialog, width, height - len(typed)), *typed]

    def _status(self, width: int, hinted: bool) -> Line:
        cells, vi = status_cells(self._controller), self.prompt.vi
        if vi and vi.mode != "insert":
            cells.insert(1, Cell(vi.mode.upper(), "accent"))
        return status_line(cells, self._aside, self._hints() * hinted, width, self.palette)

    def _hints(self) -> list[Hint]:
        keymap = self._controller.keymap
        idle = [(keymap.label(name), word) for name, word in _HINTED.items()]
        return busy_hints(keymap) if self._controller.busy else idle
