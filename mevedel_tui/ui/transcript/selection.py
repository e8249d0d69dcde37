"""A mouse selection. It is held by place, so it stays on its text while the transcript moves."""

import re
from itertools import takewhile
from typing import NamedTuple

from ..text.lines import Fold, Line, Trim, Wrap, part, plain
from ..text.markdown_blocks import MAX_BLOCK_SIZE
from .layout import Layout, Place
from .parts import Part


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
        """A whole part gives its source. Less gives what is shown, unwrapped and without trim."""
        start, end = sorted(self)
        chosen = takewhile(lambda each: each[0] <= end.place, layout.parts_from(start.place))
        texts = []
        for place, each in chosen:
            texts.append("\n" * layout.has_gap(place.row, place.part))
            inside = start.place[:2] < place[:2] < end.place[:2]
            texts.append(_source(each, layout, place) if inside else self._of(each, layout, place))
        return "".join(texts).strip("\n")

    def _of(self, whole: Part, layout: Layout, place: Place) -> str:
        selected = everything = ""
        for number, line in enumerate(layout.lines(whole)):
            here = place._replace(line=number)
            everything += _content(line)
            selected += _content(part(line, *self.span(here, line)))
            selected += _ending(line) if min(self).place <= here < max(self).place else ""
        is_whole = "".join(selected.split()) == "".join(everything.split())
        return _source(whole, layout, place) if is_whole else selected


def _source(whole: Part, layout: Layout, place: Place) -> str:
    """It ends its line, unless the next part is more of that line."""
    following = layout.rows[place.row].parts()[place.part + 1 : place.part + 2]
    cut_short = len(whole.text) > MAX_BLOCK_SIZE // 2 and following and following[0].continues
    return whole.text if cut_short else whole.text.removesuffix("\n") + "\n"


def _content(line: Line) -> str:
    return plain(segment for segment in line if not isinstance(segment, Trim))


def _ending(line: Line) -> str:
    """A table's cells wrap side by side, so a mark counts only when no text follows it."""
    last = next((each for each in reversed(line) if not isinstance(each, Trim)), None)
    return " " if isinstance(last, Wrap) else "" if isinstance(last, Fold) else "\n"
