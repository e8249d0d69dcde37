"""Feeds the composer its keys, and draws it with its menu, its tray and the waiting messages."""

from contextlib import nullcontext

from rich.segment import Segment

from ..controller.controller import Controller
from ..controller.editing.readline import COMMANDS
from ..controller.editing.wrapping import Row, Wrapped
from ..controller.submitting import submit
from ..controller.tray import Tray
from ..controller.waiting import Waiting
from ..rendering.lines import Line, Trim
from ..rendering.palette import Palette
from ..rendering.status import tray_lines, waiting_lines
from ..widgets.composer_rows import Runs, Stylist
from .fields import MARK, edited
from .keyboard import Keyboard, Press
from .keys import Key
from .menu import menu_lines
from .screen import Frame, Screen
from .vi import Vi

MENU_ROWS = 8
TRAY_ROWS = 6
WAITING_ROWS = 3


class Prompt:
    def __init__(self, controller: Controller, keyboard: Keyboard, screen: Screen) -> None:
        self.tray = Tray(controller, screen.draw_soon)
        self.vi = Vi(controller.composer) if controller.services.settings.vi else None
        self._controller = controller
        self._composer = controller.composer
        self._keyboard = keyboard
        self._screen = screen
        self._waiting = Waiting(controller)
        self._stylist = Stylist(screen.draw_soon)
        self._top = 0  # of the rows in view
        self._composer.watch(screen.draw_soon)

    async def press(self, press: Press, when: float) -> bool:
        """False if the composer has no use for it."""
        if not isinstance(press, Key):
            await self._composer.paste(press.text)
            return True
        if self.vi and await self._press_vi(self.vi, press):
            return True
        if action := self._controller.keymap.action("composer", press.name):
            return await self._perform(action)
        if typing := self._types(press):
            burst = (press, *self._keyboard.burst(when, self._types))
            self._composer.type("".join(each.text for each in burst), when)
        return typing

    def frame(self, width: int, height: int, palette: Palette) -> Frame:
        """A third of the height each for the draft and for what lies under it."""
        third = max(height // 3, 1)
        if menu := self._composer.menu:
            paths = not self._composer.searching
            below = menu_lines(menu, width, min(MENU_ROWS, third), palette, paths)
        elif rows := self.tray.rows():
            below = tray_lines(rows, self.tray.total(), width, min(TRAY_ROWS, third), palette)
        else:
            below = []
        waiting = [self._waiting.row(message) for message in self._waiting.messages]
        above = waiting_lines(waiting, self._waiting.advice(), width, WAITING_ROWS, palette)
        return self._draft(width, third, palette).between(above, below)

    def _action(self, key: Key) -> str | None:
        keymap = self._controller.keymap
        return keymap.action("composer", key.name) or keymap.action("app", key.name)

    def _types(self, press: Press) -> bool:
        return isinstance(press, Key) and bool(press.text) and not self._action(press)

    async def _press_vi(self, vi: Vi, key: Key) -> bool:
        """Esc with a letter close behind is spelt as Alt is. Vi's keys win over readline's."""
        action = self._action(key)
        if key.after_escape and (not action or (action in COMMANDS and action != "unfold")):
            await vi.press(Key("escape"))
            key = key.after_escape
        return await vi.press(key)

    async def _perform(self, action: str) -> bool:
        composer = self._composer
        if action in ("send", "queue"):
            await self._send(queued=action == "queue")
        elif action == "delete_or_quit" and not (composer.draft.text or composer.searching):
            await self._controller.front.perform("quit")
        else:
            with self._screen.lent() if action == "edit_externally" else nullcontext():
                return await composer.perform(action) or action != "dismiss"
        return True

    async def _send(self, queued: bool) -> None:
        if await self._composer.wants_send():
            submit(self._controller, queued)
            if self.vi:
                self.vi.begin_again()

    def _draft(self, width: int, height: int, palette: Palette) -> Frame:
        composer, draft = self._composer, self._composer.draft
        mark = Segment(f"history {MARK}" if composer.searching else MARK, palette.heading)
        composer.wrap_at(room := width - len(mark.text))
        rows = Wrapped(draft.text, room).window(self._top, composer.cursor, height)
        self._top = rows[0].start
        selection = composer.selection or (self.vi.selection if self.vi else None)
        lines = [_inked(runs, palette) for runs in self._stylist.rows(draft, rows, selection)]
        frame = edited(mark, lines, rows, draft.text, composer.cursor)
        return frame.between([], _more(rows, draft.text, palette))


def _inked(runs: Runs, palette: Palette) -> Line:
    inks = {"mention": palette.mention, "fold": palette.muted, "selection": palette.selection}
    return [Segment(text, inks.get(look)) for text, look in runs]


def _more(rows: list[Row], text: str, palette: Palette) -> list[Line]:
    arrows = "↑" * (rows[0].start > 0) + "↓" * (rows[-1].end < len(text))
    return [[Trim("  "), Segment(f"{arrows} more", palette.muted)]] if arrows else []
