"""Which lines are in view. It follows the end only while the end is in view."""

from bisect import bisect_right
from itertools import accumulate, islice

from .layout import Layout, Place, Placed

_CHANGING_ROWS = 8  # at the end, whose weights are taken afresh


class Viewport:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.height = 1
        self.top: Place | None = None  # None while following
        self._starts = [0]  # the weight of the rows before each

    def visible(self) -> list[Placed]:
        if self.top is not None:
            lines = list(islice(self.layout.forward(self.top), self.height + 1))
            if len(lines) > self.height:
                return lines[:-1]
            self.top = None
        return list(islice(self.layout.backward(Place(len(self.layout.rows))), self.height))[::-1]

    def first(self) -> Place:
        lines = self.visible()
        return lines[0][0] if lines else Place(0)

    def hold(self) -> None:
        """Keep the top line where it is while rows open or close."""
        self.top = self.first()

    def scroll(self, lines: int) -> None:
        self.top = self._moved(self.first(), lines)
        self.visible()  # if that was the end, follow it before more arrives

    def reveal(self, start: Place, end: Place) -> None:
        """Scroll as little as shows from `start` to before `end`, or else from `start` on."""
        self.top = min(start, max(self.first(), self._moved(end, -self.height)))

    def centre(self, place: Place) -> None:
        if place not in (each for each, _ in self.visible()):
            self.top = self._moved(place, -self.height // 2)
        else:
            self.hold()

    def thumb(self) -> range:
        """The screen lines of the scroll bar's thumb, by the rows' estimated heights."""
        if self.top is None:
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
            self.top = None
            return
        weight = max(0, share) * max(1, starts[-1] - self.height)
        row = bisect_right(starts, weight) - 1
        within = (weight - starts[row]) / (starts[row + 1] - starts[row])
        self.top = Place(row, int(within * len(self.layout.rows[row].parts())))

    def _moved(self, place: Place, lines: int) -> Place:
        if lines > 0:
            passed = list(islice(self.layout.forward(place), lines + 1))
        else:
            passed = list(islice(self.layout.backward(place), -lines))
        return passed[-1][0] if passed else place

    def _weigh(self) -> list[int]:
        known = max(0, len(self._starts) - 1 - _CHANGING_ROWS)
        weights = (row.weight for row in self.layout.rows[known:])
        self._starts[known:] = accumulate(weights, initial=self._starts[known])
        return self._starts
