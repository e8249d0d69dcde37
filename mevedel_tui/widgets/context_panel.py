"""The working set beside the transcript, where it follows the turn. A click opens it whole."""

import asyncio
from collections.abc import Callable

from rich.segment import Segment

from ..ui.interface import Interface
from ..ui.text.chrome import BOX_EDGES, boxed, hints_line
from ..ui.text.lines import Line
from ..ui.text.palette import Palette
from ..ui.working_set.drawing import item_rows, window_picture
from ..ui.working_set.following import follow
from ..values.working_set import WorkingSet
from .panel import Panel


class ContextPanel(Panel):
    DEFAULT_CSS = "ContextPanel { dock: right; width: 35%; max-width: 72; height: 100%; }"

    def __init__(self, interface: Interface, palette: Callable[[], Palette]) -> None:
        super().__init__()
        self._interface = interface
        self._palette = palette
        self._held = WorkingSet()
        self._following: asyncio.Task[None] | None = None

    def on_mount(self) -> None:
        self._following = self._interface.spawn(follow(self._interface, self._show))

    def on_unmount(self) -> None:
        if self._following:
            self._following.cancel()

    def on_resize(self) -> None:
        self.redraw.now()

    def on_click(self) -> None:
        self._interface.spawn(self._interface.front.perform("context"))

    def draw(self) -> None:
        palette, (width, height) = self._palette(), self.size
        if width <= BOX_EDGES:
            return
        body = self._body(width - BOX_EDGES, height - 2, palette)
        top = [Segment("Context", palette.strong)], [Segment(self._held.use, palette.muted)]
        hint = self._interface.keymap.label("app.context"), "pin, drop or read an item"
        bottom: tuple[Line, Line] = hints_line([hint], width - 2 * BOX_EDGES, palette), []
        self.paint(boxed(body, top, bottom, width, palette.faint), palette.base)

    def _body(self, width: int, height: int, palette: Palette) -> list[Line]:
        """The newest items, as many as fit."""
        top = [*window_picture(self._held, width, palette), []]
        items = self._held.items[-max(height - len(top), 1) :]
        lines = [*top, *item_rows(items, None, 0, width, palette)]
        return [*lines, *[[]] * height][:height]

    async def _show(self, held: WorkingSet) -> None:
        self._held = held
        self.redraw.soon()
