"""The completion menu. It floats above the composer, so nothing under it moves."""

import asyncio
from itertools import groupby
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ..completion.source import Candidate
from ..controller.editing.composer import Composer
from ..controller.editing.menu import Menu
from ..values.text import one_line, printable
from .composer import ComposerView
from .textual_fixes import lay_out_now, paint_now

MENU_ROWS = 10

_MARKER = "❯ "
_GAP = 2
_BLANKS = str.maketrans("\n\t", "␊␉")


class MenuView(Widget):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"menu--selected", "menu--match", "menu--note"}
    DEFAULT_CSS = """
    MenuView {
        display: none;
        position: absolute;
        overlay: screen;
        border: round $border-blurred;
        background: $background;
        & > .menu--selected { background: $block-cursor-background; }
        & > .menu--match { color: $accent; text-style: bold; }
        & > .menu--note { color: $text-muted; }
    }
    """

    def __init__(self, composer: Composer) -> None:
        super().__init__()
        self.composer = composer
        self._menu: Menu | None = None
        self._rows = range(0)  # of the candidates
        self._place = Region()
        self._draw_pending = False

    def on_mount(self) -> None:
        self.composer.watch(self._draw_soon)
        self.screen.screen_layout_refresh_signal.subscribe(self, self._draw_soon, immediate=True)

    async def on_click(self, event: events.Click) -> None:
        y = event.get_content_offset_capture(self).y
        if self._menu is self.composer.menu and 0 <= y < len(self._rows):
            await self.composer.pick(self._rows[y])

    def on_mouse_scroll_up(self) -> None:
        self.composer.step_menu(-1)

    def on_mouse_scroll_down(self) -> None:
        self.composer.step_menu(1)

    def render_line(self, y: int) -> Strip:
        if not (menu := self._menu):
            return Strip([])
        if y < len(self._rows):
            return self._row(menu, self._rows[y])
        return Strip([Segment(f"  {_footnote(menu, self._rows)}", self._look("note"))])

    def _row(self, menu: Menu, index: int) -> Strip:
        candidates, selected = menu.completion.candidates, index == menu.selected
        plain = self._look("selected") if selected else self.rich_style
        ground = plain.background_style
        match, quiet = self._look("match") + ground, self._look("note") + ground
        room = self.size.width - len(_MARKER) - 1
        label = _label(candidates[index], room, plain, match, keep_end=not self.composer.searching)
        widest = max(cell_len(candidates[row].label) for row in self._rows)
        gap = max(min(widest, room * 2 // 3) - sum(part.cell_length for part in label), 0) + _GAP
        marker = Segment(_MARKER if selected else " " * len(_MARKER), match)
        note = Segment(" " * gap + one_line(candidates[index].note), quiet)
        return Strip([marker, *label, note]).adjust_cell_length(self.size.width, plain)

    def _look(self, name: str) -> Style:
        return self.get_component_rich_style(f"menu--{name}")

    def _draw_soon(self, _: object = None) -> None:
        if not self._draw_pending and (self._menu or self.composer.menu):
            self._draw_pending = True
            asyncio.get_running_loop().call_soon(self._draw)

    def _draw(self) -> None:
        self._draw_pending = False
        if not (self.is_attached and self.app.is_running):
            return
        before, self._menu = self._menu, self.composer.menu
        place = self._arrange(self._menu) if self._menu else Region()
        if place != self._place:
            self._place, self.absolute_offset = place, place.offset
            self.styles.width, self.styles.height, self.display = *place.size, bool(place)
            lay_out_now(self)
        elif before is not self._menu:
            paint_now(self)

    def _arrange(self, menu: Menu) -> Region:
        """Scroll no more than it takes to show the selected row, and say where the menu goes."""
        composer = self.screen.query_one(ComposerView).region
        room = max(composer.y - self.gutter.height - 1, 1)
        count = min(len(menu.completion.candidates), MENU_ROWS, room)
        top = max(min(self._rows.start, menu.selected), menu.selected - count + 1) if count else 0
        self._rows = range(top, top + count)
        height = count + bool(_footnote(menu, self._rows)) + self.gutter.height
        return Region(composer.x, max(composer.y - height, 0), composer.width, height)


def _footnote(menu: Menu, rows: range) -> str:
    total = len(menu.completion.candidates)
    place = f"{menu.selected + 1} of {total}" if total > len(rows) else ""
    return " · ".join(filter(None, (place, one_line(menu.completion.note))))


def _label(
    candidate: Candidate, room: int, plain: Style, match: Style, keep_end: bool
) -> list[Segment]:
    """A long path loses its start, since its end says the most."""
    text, matched = printable(candidate.label).translate(_BLANKS), set(candidate.matched)
    runs = groupby(enumerate(text), key=lambda letter: letter[0] in matched)
    strip = Strip(Segment("".join(c for _, c in run), match if hit else plain) for hit, run in runs)
    if (excess := strip.cell_length - room) <= 0:
        return list(strip)
    cut = Segment("…", plain)
    return [cut, *strip.crop(excess + 1)] if keep_end else [*strip.crop(0, room - 1), cut]
