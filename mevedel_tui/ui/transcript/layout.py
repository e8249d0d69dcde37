"""Lays out the parts of rows on demand, and walks their lines in either direction.

Nothing knows the height of the whole transcript, so no work grows with the session.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..text import highlighting as code
from ..text.lines import Line
from ..text.palette import Palette
from .parts import Part, language_of, part_lines
from .rows import Row

MAX_CACHED_LINES = 2_000
GAP = -1  # the number of the blank line before a part


class Place(NamedTuple):
    row: int
    part: int = 0
    line: int = GAP


Placed = tuple[Place, Line]


class Layout:
    """Code is drawn plain until its language is loaded; `missing` is told of each such language."""

    def __init__(self, rows: list[Row], palette: Palette, missing: Callable[[str], None]) -> None:
        self.rows = rows
        self.palette = palette
        self.width = 80
        self._missing = missing
        self._cache: OrderedDict[tuple[object, ...], list[Line]] = OrderedDict()
        self.cached_lines = 0

    def lines(self, part: Part) -> list[Line]:
        language = language_of(part)
        if not (loaded := code.is_loaded(language)):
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

    def parts_from(self, place: Place) -> Iterator[tuple[Place, Part]]:
        for row in range(place.row, len(self.rows)):
            parts = self.rows[row].parts()
            for index in range(place.part if row == place.row else 0, len(parts)):
                yield Place(row, index), parts[index]

    def parts_back_from(self, place: Place) -> Iterator[tuple[Place, Part]]:
        for row in range(min(place.row, len(self.rows) - 1), -1, -1):
            parts = self.rows[row].parts()
            count = min(place.part + 1, len(parts)) if row == place.row else len(parts)
            for index in range(count - 1, -1, -1):
                yield Place(row, index), parts[index]

    def forward(self, start: Place) -> Iterator[Placed]:
        """The lines at and after a place, which need not exist any more."""
        for place, part in self.parts_from(start):
            yield from (each for each in self._placed(place, part) if each[0] >= start)

    def backward(self, end: Place) -> Iterator[Placed]:
        """The lines before a place, the nearest first."""
        for place, part in self.parts_back_from(end):
            yield from (each for each in reversed(self._placed(place, part)) if each[0] < end)

    def _placed(self, place: Place, part: Part) -> list[Placed]:
        row, index, _ = place
        lines = [(Place(row, index, number), line) for number, line in enumerate(self.lines(part))]
        return [(place, []), *lines] if self.has_gap(row, index) else lines
