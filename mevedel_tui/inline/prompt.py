"""Feeds the composer its keys, and draws it with its menu, its tray and the waiting messages."""

from collections.abc import Callable

from rich.segment import Segment

from ..ui.checklist import checklist_lines
from ..ui.composer.drawing import DraftLines
from ..ui.composer.keyboard import ComposerKeys
from ..ui.composer.readline import COMMANDS
from ..ui.interface import Interface
from ..ui.presses import Key, Press, Presses
from ..ui.status_line import tray_lines, waiting_lines
from ..ui.text.lines import Line, Trim, hang
from ..ui.text.options import menu_lines, scrolled
from ..ui.text.palette import Palette
from ..ui.tray import Tray, waiting_advice, waiting_row
from .screen import Screen
from .vi import Vi

MENU_ROWS = 8
TRAY_ROWS = 6


class InlinePrompt:
    def __init__(
        self, interface: Interface, presses: Presses, screen: Screen, leave: Callable[[], None]
    ) -> None:
        composer = self._composer = interface.composer
        self.tray = Tray(interface, screen.draw_soon)
        self.vi = Vi(composer) if interface.session.settings.vi else None
        self._interface = interface
        self._keys = ComposerKeys(
            composer, interface.keymap, presses, self._send, leave, screen.lent
        )
        self._draft = DraftLines(composer, screen.draw_soon)
        self._menu_rows = range(0)
        composer.watch(screen.draw_soon)

    async def take(self, press: Press) -> bool:
        """Handle a key or a paste. False if the composer has no use for it."""
        if self.vi and isinstance(press, Key) and await self._press_vi(self.vi, press):
            return True
        return await self._keys.take(press)

    def lines(self, width: int, height: int, palette: Palette) -> list[Line]:
        """A third of the height each for the checklist, the draft and what lies under it."""
        third = max(height // 3, 1)
        waiting = [waiting_row(each) for each in self._interface.status.waiting]
        return [
            *checklist_lines(self._interface.status.tasks, width, third, palette),
            *waiting_lines(waiting, waiting_advice(self._interface), width, palette),
            *self._draft_lines(width, third, palette),
            *self._menu_or_tray(width, third, palette),
        ]

    async def _press_vi(self, vi: Vi, key: Key) -> bool:
        """Offer a key to vi mode.

        Esc with a letter close behind is spelt as Alt is. Vi's keys win over readline's.
        """
        action = self._keys.action(key)
        if key.after_escape and (not action or (action in COMMANDS and action != "unfold")):
            await vi.press(Key("escape"))
            key = key.after_escape
        return await vi.press(key)

    def _send(self, queued: bool) -> None:
        self._interface.submit(queued)
        if self.vi:
            self.vi.begin_again()

    def _draft_lines(self, width: int, height: int, palette: Palette) -> list[Line]:
        mark = "history ❯ " if self._composer.searching else "❯ "
        selection = self._composer.selection or (self.vi.selection if self.vi else None)
        lines = self._draft.window(width - len(mark), height, palette, selection)
        more = [[Trim("  "), Segment(self._draft.more, palette.muted)]] if self._draft.more else []
        return [*hang(lines, [Segment(mark, palette.heading)]), *more]

    def _menu_or_tray(self, width: int, height: int, palette: Palette) -> list[Line]:
        if menu := self._composer.menu:
            count, most = len(menu.completion.candidates), min(MENU_ROWS, height)
            shown = self._menu_rows = scrolled(self._menu_rows, menu.selected, count, most)
            return menu_lines(menu, shown, width, palette, paths=not self._composer.searching)
        if rows := self.tray.rows():
            return tray_lines(rows, self.tray.total(), width, min(TRAY_ROWS, height), palette)
        return []
