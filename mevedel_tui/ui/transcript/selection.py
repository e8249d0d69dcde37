"""A mouse selection. It is held by place, so it stays on its text while the transcript moves."""

import re
from itertools import takewhile
from typing import NamedTuple

from ..text.lines import Fold, Line, Trim, Wrap, index_at, part, plain
from ..text.markdown_blocks import MAX_BLOCK_SIZE
from .parts import RowPart
from .rows import Row
from .viewport import MARGIN, Layout, Place, Viewport


class Point(NamedTuple):
    place: Place
    offset: int  # characters into the line


class Selection(NamedTuple):
    anchor: Point
    head: Point

    @classmethod
    def word(cls, point: Point, line: Line) -> "Selection":
        words = (each.span() for each in re.finditer(r"[\w/.~@:#-]*[\w/]|.", plain(line)))
        start, end = next((span for span in words if span[1] > point.offset), (0, 0))
        return cls(Point(point.place, start), Point(point.place, end))

    def span(self, place: Place, line: Line) -> tuple[int, int]:
        """The selected characters of a line."""
        start, end = sorted(self)
        if not start.place <= place <= end.place:
            return 0, 0
        first = start.offset if place == start.place else 0
        return first, end.offset if place == end.place else len(plain(line))

    def text(self, layout: Layout) -> str:
        """The selected text.

        A whole part gives its source. Less gives what is shown, unwrapped and without trim.
        """
        start, end = sorted(self)
        chosen = takewhile(lambda each: each[0] <= end.place, layout.parts_from(start.place))
        texts = []
        for place, each in chosen:
            texts.append("\n" if layout.has_gap(place.row, place.part) else "")
            inside = start.place[:2] < place[:2] < end.place[:2]
            texts.append(_source(each, layout, place) if inside else self._of(each, layout, place))
        return "".join(texts).strip("\n")

    def _of(self, whole: RowPart, layout: Layout, place: Place) -> str:
        selected = everything = ""
        for number, line in enumerate(layout.lines(whole)):
            here = place._replace(line=number)
            everything += _content(line)
            selected += _content(part(line, *self.span(here, line)))
            selected += _ending(line) if min(self).place <= here < max(self).place else ""
        is_whole = "".join(selected.split()) == "".join(everything.split())
        return _source(whole, layout, place) if is_whole else selected


def _source(whole: RowPart, layout: Layout, place: Place) -> str:
    """A part's source text. It ends its line, unless the next part is more of that line."""
    following = layout.rows[place.row].parts()[place.part + 1 : place.part + 2]
    cut_short = len(whole.text) > MAX_BLOCK_SIZE // 2 and following and following[0].continues
    return whole.text if cut_short else whole.text.removesuffix("\n") + "\n"


def _content(line: Line) -> str:
    return plain(segment for segment in line if not isinstance(segment, Trim))


def _ending(line: Line) -> str:
    """What follows a line in a copy: a space if it was wrapped, nothing if folded, or a newline.

    A table's cells wrap side by side, so a mark counts only when no text follows it.
    """
    last = next((each for each in reversed(line) if not isinstance(each, Trim)), None)
    return " " if isinstance(last, Wrap) else "" if isinstance(last, Fold) else "\n"


class Pointer:
    """The mouse: it selects text, and drags the scroll bar. Coordinates are the content's."""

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
        """Select up to the pointer. At the top line, or below the last, it scrolls."""
        last = self._viewport.height - 1
        if self._on_bar:
            self._viewport.jump(y / max(1, last))
        elif self.selection:
            self._viewport.move(-1 if y <= 0 else max(0, y - last))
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
