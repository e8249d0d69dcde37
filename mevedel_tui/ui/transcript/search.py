"""Search over the source of every row, collapsed or not, from the newest back."""

import asyncio
from bisect import bisect_right
from itertools import accumulate
from time import monotonic

from ..text.lines import Line
from ..text.query import LineSpan, TextQuery
from .rows import QuietRow
from .viewport import Layout, Place

_SLICE = 0.004  # seconds of scanning between chances for the keyboard


class TranscriptSearch:
    def __init__(self, layout: Layout, query: str = "") -> None:
        self.query = query
        self.current = 0  # counted from the newest match
        self.scanned = not query
        self.found: tuple[Place, int] | None = None  # the current match's part, and which in it
        self._layout = layout
        self._wanted = TextQuery(query)
        self._rows: list[int] = []  # those that match, newest first
        self._newer = [0]  # how many matches come after each of them
        self._opened: QuietRow | None = None

    @property
    def total(self) -> int:
        return self._newer[-1]

    async def scan(self) -> None:
        rows = self._layout.rows
        pause = monotonic() + _SLICE
        for index in reversed(range(len(rows))):
            if self.scanned:
                return
            if count := self._wanted.count(rows[index].searched):
                self._rows.append(index)
                self._newer.append(self.total + count)
            if monotonic() > pause:
                await asyncio.sleep(0)
                pause = monotonic() + _SLICE
        self.scanned = True

    def go(self, step: int) -> Place | None:
        """The line of an older match, or a newer. Its row is open for as long as it is current."""
        if not self.total:
            return None
        self.current = (self.current + step) % self.total
        hit = bisect_right(self._newer, self.current) - 1
        return self._locate(self._rows[hit], self._newer[hit + 1] - 1 - self.current)

    def abandon(self) -> None:
        """Stop scanning, and close the row that was opened for a match."""
        self.scanned = True
        self._close_opened()

    def _close_opened(self) -> None:
        if self._opened:
            self._opened.expand(False)
            self._opened = None

    def matches(self, lines: list[Line]) -> list[list[LineSpan]]:
        return self._wanted.matches(lines)

    def _locate(self, index: int, nth: int) -> Place | None:
        row = self._layout.rows[index]
        self._close_opened()
        if isinstance(row, QuietRow) and not row.expanded and nth >= self._wanted.count(row.label):
            self._opened = row
            row.expand(True)
        holding = [
            (at, n) for at, part in enumerate(row.parts()) if (n := self._wanted.count(part.text))
        ]
        if not holding:
            return Place(index, 0, 0)
        before = list(accumulate((count for _, count in holding), initial=0))
        chosen = min(bisect_right(before, nth), len(holding)) - 1
        return self._line_of(Place(index, holding[chosen][0]), nth - before[chosen])

    def _line_of(self, place: Place, nth: int) -> Place:
        """The line of a match.

        Markup and clipping can leave fewer matches on screen than in the source.
        """
        matches = self.matches(self._layout.lines(self._layout.rows[place.row].parts()[place.part]))
        nth = min(nth, len(matches) - 1)
        self.found = place, nth
        return place._replace(line=matches[nth][0][0] if matches else 0)
