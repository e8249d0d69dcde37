"""What the live area holds, from the top: the open block, a question or the prompt, the status."""

import asyncio
import os
import time
from typing import Any

from rich.segment import Segment

from ..controller.cancelling import AGAIN_SECONDS
from ..controller.controller import Controller
from ..controller.status import Cell, status_cells
from ..rendering.chrome import Hint
from ..rendering.lines import Line, clip
from ..rendering.palette import Palette, palette_for
from ..rendering.status import status_line
from .dialog import Dialog, Dialogs
from .keyboard import Keyboard
from .prompt import Prompt
from .screen import Frame, Screen
from .scrollback import Scrollback

_STILL_TYPING = "Your keys still go where you were typing. Pause to answer."
_HINTED = {"app.preview": "preview", "app.palette": "commands", "app.help": "help"}


class View:
    def __init__(self, controller: Controller, keyboard: Keyboard) -> None:
        self._controller = controller
        self._aside: Cell | None = None
        self._fading: asyncio.TimerHandle | None = None
        self.screen = Screen(keyboard, self._frame)
        self.dialogs = Dialogs(self.screen.draw_soon)
        self.prompt = Prompt(controller, keyboard, self.screen)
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

    def _frame(self) -> Frame:
        height, width = self.screen.size.rows - 2, self.screen.size.columns - 1
        if dialog := self.dialogs.top:
            frame = self._dialog(dialog, width, height)
        else:
            frame = self.prompt.frame(width, height, self.palette)
        # A row is kept for the gap and one for the status. The open block gets what is left.
        room = height - len(frame.lines) if self.screen.printable.is_set() else 0
        live = self.scrollback.live[-room:] if room > 0 else []
        return frame.between([*live, []], [self._status(width, hinted=not dialog)])

    def _dialog(self, dialog: Dialog[Any], width: int, height: int) -> Frame:
        keys, listener = dialog.keys(width), self.dialogs.listener(time.monotonic())
        if listener is dialog:
            return dialog.frame(width, height - len(keys)).between([], dialog.keys(width))
        if not self.dialogs.typing:
            return dialog.frame(width, height - len(keys)).between([], [[]] * len(keys))
        notice = [clip([Segment(_STILL_TYPING, self.palette.warning)], width)]
        typed = Frame([[]]) if listener else self.prompt.frame(width, height // 2, self.palette)
        return typed.between([*dialog.frame(width, height - len(typed.lines) - 1).lines, *notice])

    def _status(self, width: int, hinted: bool) -> Line:
        cells, vi = status_cells(self._controller), self.prompt.vi
        if vi and vi.mode != "insert":
            cells.insert(1, Cell(vi.mode.upper(), "accent"))
        return status_line(cells, self._aside, self._hints() * hinted, width, self.palette)

    def _hints(self) -> list[Hint]:
        running = {
            "composer.send": "steer",
            "composer.queue": "queue",
            "app.interrupt": "interrupt",
        }
        hinted = running if self._controller.busy else _HINTED
        return [(self._controller.keymap.label(name), word) for name, word in hinted.items()]
