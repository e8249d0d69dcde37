"""The draft as wrapped rows, and the way between an offset in it and a place on a row.

Only the rows that are asked for are worked out, so a long draft costs what a short one does.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, islice, pairwise

from msgspec import Struct
from rich.cells import cell_len

from ...values.text import visible
from ..text.lines import line_breaks
from .positions import graphemes, line_end, line_start

_TAB = "    "
_STRETCH = 2048  # a longer line is wrapped in parts, so that a key never wraps all of it


class DraftRow(Struct, frozen=True):
    start: int
    end: int
    last: bool  # of its line: only then is a cursor at `end` on this row

    def holds(self, at: int) -> bool:
        return self.start <= at < self.end + self.last


def drawn(text: str) -> str:
    """Part of a row, as it goes to the terminal."""
    return visible(text).replace("\t", _TAB)


class Wrapped(Struct, frozen=True):
    text: str
    width: int

    def row_at(self, at: int) -> DraftRow:
        return next(self.rows_from(at))

    def rows_from(self, at: int) -> Iterator[DraftRow]:
        while at <= len(self.text):
            rows = self._stretch(at)
            yield from (row for row in rows if at < row.end + row.last)
            at = rows[-1].end + rows[-1].last

    def rows_above(self, row: DraftRow) -> Iterator[DraftRow]:
        """The rows above this one, nearest first."""
        at = row.start
        while at:
            rows = self._stretch(at - 1)
            yield from (row for row in reversed(rows) if row.start < at)
            at = rows[0].start

    def window(self, top: int, cursor: int, height: int) -> list[DraftRow]:
        """The rows to show: from `top` on, moved no more than it takes to see the cursor."""
        rows = list(islice(self.rows_from(min(top, cursor)), height))
        if not any(row.holds(cursor) for row in rows):
            rows = [self.row_at(cursor)]
        above = list(islice(self.rows_above(rows[0]), height - len(rows)))
        return above[::-1] + rows

    def column(self, at: int) -> int:
        return cell_len(drawn(self.text[self.row_at(at).start : at]))

    def offset(self, row: DraftRow, column: int) -> int:
        """The place on a row that is nearest to a column."""
        clusters = graphemes(self.text[row.start : row.end])
        passed = bisect_right(_right_edges(clusters), column)
        return row.start + sum(map(len, clusters[: min(passed, len(clusters) - (not row.last))]))

    def neighbour(self, at: int, direction: int) -> DraftRow | None:
        """The row above (-1) or below (1)."""
        if direction < 0:
            return next(self.rows_above(self.row_at(at)), None)
        return next(islice(self.rows_from(at), 1, None), None)

    def _stretch(self, at: int) -> list[DraftRow]:
        first, last = line_start(self.text, at), line_end(self.text, at)
        start = first + max(min(at, last - 1) - first, 0) // _STRETCH * _STRETCH
        end = min(start + _STRETCH, last)
        breaks = _breaks(self.text[start:end], max(self.width - 1, 1))  # a cell for the cursor
        *rows, final = (DraftRow(start + a, start + b, last=False) for a, b in pairwise(breaks))
        return [*rows, DraftRow(final.start, final.end, last=end == last)]


@lru_cache(maxsize=4096)
def _cells(cluster: str) -> int:
    return cell_len(drawn(cluster))


def _right_edges(clusters: list[str]) -> list[int]:
    return list(accumulate(map(_cells, clusters)))


@lru_cache(maxsize=128)
def _breaks(line: str, width: int) -> list[int]:
    """Where the rows of a line start and end. A space that breaks a row stays at its end."""
    clusters = None
    if not line.isascii() or "\t" in line:
        texts = graphemes(line)
        clusters = zip(accumulate(map(len, texts), initial=0), map(_cells, texts), strict=False)
    ends = (end + (line[end] == " ") for end in line_breaks(line, width, clusters=clusters))
    return [0, *ends, len(line)]
