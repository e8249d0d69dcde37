"""The working set beside the transcript, where it follows the turn. A click opens an item."""

import asyncio
from collections.abc import Callable

from rich.segment import Segment
from textual.events import Click

from ..ui.interface import Interface
from ..ui.text.chrome import BOX_EDGES, boxed, hints_line
from ..ui.text.lines import Line
from ..ui.text.palette import Palette
from ..ui.working_set.following import follow
from ..ui.working_set.overview import OverviewRow, overview
from ..values.working_set import WorkingSet
from .panel import Panel


class ContextPanel(Panel):
    DEFAULT_CSS = "ContextPanel { dock: right; width: 35%; max-width: 72; height: 100%; }"

    def __init__(self, interface: Interface, palette: Callable[[], Palette]) -> None:
        super().__init__()
        self._interface = interface
        self._palette = palette
        self._held = WorkingSet()
        self._rows: list[OverviewRow] = []
        self._following: asyncio.Task[None] | None = None

    def on_mount(self) -> None:
        self._following = self._interface.spawn(follow(self._interface, self._show))

    def on_unmount(self) -> None:
        if self._following:
            self._following.cancel()

    def on_resize(self) -> None:
        self.redraw.now()

    def on_click(self, click: Click) -> None:
        item = self._rows[click.y - 1][1] if 0 < click.y <= len(self._rows) else None
        action = f"context {item.key}" if item else "context"
        self._interface.spawn(self._interface.front.perform(action))

    def draw(self) -> None:
        palette, (width, height) = self._palette(), self.size
        if width <= BOX_EDGES:
            return
        self._rows = overview(self._held, width - BOX_EDGES, height - 2, palette)
        body = [*(line for line, _ in self._rows), *[[]] * (height - 2 - len(self._rows))]
        top = [Segment("Context", palette.strong)], [Segment(self._held.use, palette.muted)]
        hint = self._interface.keymap.label("app.context"), "pin, drop or read an item"
        bottom: tuple[Line, Line] = hints_line([hint], width - 2 * BOX_EDGES, palette), []
        self.paint(boxed(body, top, bottom, width, palette.faint), palette.base)

    async def _show(self, held: WorkingSet) -> None:
        self._held = held
        self.redraw.soon()
