"""Lays out the parts of rows on demand, and scrolls through their lines.

Nothing knows the height of the whole transcript, so no work grows with the session.
"""

import sys
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from ..text import highlighting
from ..text.lines import Line
from ..text.palette import Palette
from ..text.scroll import Scroller
from .parts import RowPart, language_of, part_lines
from .rows import Row

MAX_CACHED_LINES = 2_000
MARGIN = 2  # cells on each side: the cursor's bar is in the left, the scroll bar in the right
GAP = -1  # the number of the blank line before a part
_CHANGING_ROWS = 8  # at the end, whose weights are taken afresh


class Place(NamedTuple):
    row: int
    part: int = 0
    line: int = GAP


Placed = tuple[Place, Line]


class Layout:
    """Turns rows into lines at one width.

    Code is drawn plain until its language is loaded; `missing` is told of each such language.
    """

    def __init__(self, rows: list[Row], palette: Palette, missing: Callable[[str], None]) -> None:
        self.rows = rows
        self.palette = palette
        self.width = 80
        self._missing = missing
        self._cache: OrderedDict[tuple[object, ...], list[Line]] = OrderedDict()
        self.cached_lines = 0

    def lines(self, part: RowPart) -> list[Line]:
        language = language_of(part)
        if not (loaded := highlighting.is_loaded(language)):
            self._missing(language)
        key = part, self.width, self.palette, loaded
        if (lines := self._cache.get(key)) is None:
            lines = self._cache[key] = part_lines(part, self.width, self.palette, loaded)
            self.cached_lines += len(lines)
        self._cache.move_to_end(key)
        while self.cached_lines > MAX_CACHED_LINES and len(self._cache) > 1:
            self.cached_lines -= len(self._cache.popitem(last=False)[1])
        return lines

    def has_gap(self, row: int, part: int) -> bool:
        return self.rows[row].parts()[part].gap if part else self.rows[row].gap

    def parts_from(self, place: Place) -> Iterator[tuple[Place, RowPart]]:
        for row in range(place.row, len(self.rows)):
            parts = self.rows[row].parts()
            for index in range(place.part if row == place.row else 0, len(parts)):
                yield Place(row, index), parts[index]

    def parts_back_from(self, place: Place) -> Iterator[tuple[Place, RowPart]]:
        for row in range(min(place.row, len(self.rows) - 1), -1, -1):
            parts = self.rows[row].parts()
            count = min(place.part + 1, len(parts)) if row == place.row else len(parts)
            for index in range(count - 1, -1, -1):
                yield Place(row, index), parts[index]


class Viewport(Scroller[Place]):
    """Which lines are in view. It follows the end only while the end is in view."""

    follows = True

    def __init__(self, layout: Layout) -> None:
        super().__init__(Place(0), Place(sys.maxsize))
        self.layout = layout
        self._starts = [0]  # the weight of the rows before each

    def forward(self, start: Place) -> Iterator[Placed]:
        for place, part in self.layout.parts_from(start):
            yield from (each for each in self._placed(place, part) if each[0] >= start)

    def backward(self, end: Place) -> Iterator[Placed]:
        for place, part in self.layout.parts_back_from(end):
            yield from (each for each in reversed(self._placed(place, part)) if each[0] < end)

    def _placed(self, place: Place, part: RowPart) -> list[Placed]:
        row, index, _ = place
        lines = [
            (Place(row, index, number), line) for number, line in enumerate(self.layout.lines(part))
        ]
        return [(place, []), *lines] if self.layout.has_gap(row, index) else lines

    def hold(self) -> None:
        """Keep the top line where it is while rows open or close."""
        self.top = self.first()

    def centre(self, place: Place) -> None:
        if place not in (each for each, _ in self.visible()):
            self.top = self.moved(place, -self.height // 2)
        else:
            self.hold()

    def thumb(self) -> range:
        """The screen lines of the scroll bar's thumb, by the rows' estimated heights."""
        if self.top == self.end:
            return range(0)
        starts = self._weigh()
        row, part, line = self.top
        within = part / max(1, len(self.layout.rows[row].parts()))
        above = starts[row] + (starts[row + 1] - starts[row]) * within + line
        size = max(1, min(self.height // 3, self.height**2 // starts[-1]))
        share = min(1, max(0, above / max(1, starts[-1] - self.height)))
        first = round(share * (self.height - size))
        return range(first, first + size)

    def jump(self, share: float) -> None:
        """Go to where the thumb is so far down its track."""
        starts = self._weigh()
        if share >= 1:
            self.top = self.end
            return
        weight = max(0, share) * max(1, starts[-1] - self.height)
        row = bisect_right(starts, weight) - 1
        within = (weight - starts[row]) / (starts[row + 1] - starts[row])
        self.top = Place(row, int(within * len(self.layout.rows[row].parts())))

    def _weigh(self) -> list[int]:
        known = max(0, len(self._starts) - 1 - _CHANGING_ROWS)
        weights = (row.weight for row in self.layout.rows[known:])
        self._starts[known:] = accumulate(weights, initial=self._starts[known])
        return self._starts
