"""Feeds the composer its keys, and draws it with its menu, its tray and the waiting messages."""

from collections.abc import Callable

from rich.segment import Segment

from ..ui.checklist import checklist_lines, checklist_room
from ..ui.composer.drawing import DraftLines
from ..ui.composer.keyboard import ComposerKeys
from ..ui.interface import Interface
from ..ui.presses import Press, Presses
from ..ui.text.lines import Line, Trim, hang
from ..ui.text.options import menu_lines, scrolled
from ..ui.text.palette import Palette
from ..ui.tray import Tray, waiting_lines
from .screen import Screen

MENU_ROWS = 8
TRAY_ROWS = 6


class InlinePrompt:
    def __init__(
        self, interface: Interface, presses: Presses, screen: Screen, leave: Callable[[], None]
    ) -> None:
        composer = self._composer = interface.composer
        self.tray = Tray(interface, screen.draw_soon)
        self._interface = interface
        self._keys = ComposerKeys(
            composer,
            interface.keymap,
            presses,
            interface.submit,
            leave,
            lambda: interface.front.terminal_lent(),
        )
        self._draft = DraftLines(composer, screen.draw_soon)
        self._menu_rows = range(0)
        composer.watch(screen.draw_soon)

    async def take(self, press: Press) -> bool:
        """Handle a key or a paste. False if the composer has no use for it."""
        return await self._keys.take(press)

    def lines(self, width: int, height: int, palette: Palette) -> list[Line]:
        """A third of the height each for the draft and what lies under it."""
        third = max(height // 3, 1)
        status = self._interface.status
        return [
            *checklist_lines(status.tasks, width, checklist_room(height, status.running), palette),
            *waiting_lines(status.waiting, self._interface, width, palette),
            *self._draft_lines(width, third, palette),
            *self._menu_or_tray(width, third, palette),
        ]

    def _draft_lines(self, width: int, height: int, palette: Palette) -> list[Line]:
        mark = "history ❯ " if self._composer.searching else "❯ "
        selection = self._composer.selection
        lines = self._draft.window(width - len(mark), height, palette, selection)
        more = [[Trim("  "), Segment(self._draft.more, palette.muted)]] if self._draft.more else []
        return [*hang(lines, [Segment(mark, palette.heading)]), *more]

    def _menu_or_tray(self, width: int, height: int, palette: Palette) -> list[Line]:
        if menu := self._composer.menu:
            count, most = len(menu.completion.candidates), min(MENU_ROWS, height)
            shown = self._menu_rows = scrolled(self._menu_rows, menu.selected, count, most)
            return menu_lines(menu, shown, width, palette, paths=not self._composer.searching)
        return self.tray.lines(width, min(TRAY_ROWS, height), palette)
