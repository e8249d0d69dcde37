"""What the mouse does: it selects text, and drags the scroll bar. Coordinates are the content's."""

from ..text.lines import Line, index_at, plain
from .frame import MARGIN
from .rows import Row
from .selection import Point, Selection
from .viewport import Viewport


class Pointer:
    def __init__(self, viewport: Viewport) -> None:
        self.selection: Selection | None = None
        self.inset = 0  # lines of welcome above the rows
        self.dragged = False  # since the last press, so that the release is no click
        self._viewport = viewport
        self._on_bar = False

    def press(self, x: int, y: int) -> None:
        self.dragged = self._on_bar = x >= self._viewport.layout.width + 2 * MARGIN - 1
        pointed = None if self._on_bar else self._pointed(x, y)
        self.selection = Selection(pointed[0], pointed[0]) if pointed else None
        if self._on_bar:
            self.drag(x, y)

    def drag(self, x: int, y: int) -> None:
        """At the top line, or below the last, it scrolls."""
        last = self._viewport.height - 1
        if self._on_bar:
            self._viewport.jump(y / max(1, last))
        elif self.selection:
            self._viewport.scroll(-1 if y <= 0 else max(0, y - last))
            if pointed := self._pointed(x, y):
                self.selection = Selection(self.selection.anchor, pointed[0])
                self.dragged = self.selection.anchor != self.selection.head

    def select_word(self, x: int, y: int) -> None:
        if pointed := self._pointed(x, y):
            self.selection = Selection.word(*pointed)

    def row_headed_at(self, y: int) -> Row | None:
        lines = dict(enumerate(self._viewport.visible(), self.inset))
        if y in lines and (place := lines[y][0])[1:] == (0, 0):
            return self._viewport.layout.rows[place.row]
        return None

    def _pointed(self, x: int, y: int) -> tuple[Point, Line] | None:
        """The character nearest to the pointer, and its line."""
        if not (visible := self._viewport.visible()):
            return None
        y -= self.inset
        place, line = visible[max(0, min(y, len(visible) - 1))]
        cell = x - MARGIN if y < len(visible) else self._viewport.layout.width
        return Point(place, index_at(plain(line), cell)), line
