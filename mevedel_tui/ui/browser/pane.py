"""A pane of the browser: what it holds, and its border with a title, a status and a scroll bar."""

import re
from collections.abc import Hashable
from typing import Protocol

from msgspec import Struct
from rich.segment import Segment

from ...mentions.grammar import visible_name
from ..text.chrome import boxed, padded
from ..text.lines import Line, cells, clip_start, plain
from ..text.palette import Palette

STATUS_EDGES = 4  # the cells of a pane's inner width that its status cannot use
_SKILL_KEY = re.compile(r"(?<=@[0-9a-f]{8})[0-9a-f]{56}")


class PaneContent(Struct, frozen=True):
    """The inside of a pane, and what its border says of it."""

    title: str = ""
    rows: list[Line] = []
    status: str = ""
    extent: tuple[float, float] = (0, 1)  # the share of the whole that is in view
    lines: tuple[int, ...] = ()  # the source line of each row


class DocumentView(Protocol):
    """One form of a document in the preview: its source, its rendered text or its pixels."""

    def fit(self, width: int, height: int) -> Hashable:
        """Take a size, and name what `prepare` must do before `content`, if anything."""

    def prepare(self) -> None:
        """Do the slow part of drawing. Blocking."""

    def content(self) -> PaneContent: ...


def pane(
    sheet: PaneContent, width: int, height: int, focused: bool, palette: Palette
) -> list[Line]:
    """Draw the content in its border. `width` and `height` are of the inside."""
    ink = palette.accent if focused else palette.faint
    name = _SKILL_KEY.sub("…", sheet.title)
    title = [Segment(tail(name, width - 4), palette.strong if focused else palette.muted)]
    status = [Segment(sheet.status, palette.muted)]
    above, below = boxed([], (title, []), (status, []), width + 2, ink)
    side, thumb = Segment("│", ink), Segment("┃", palette.accent if focused else palette.muted)
    bar = _thumb(sheet.extent, height)
    rows = [*sheet.rows[:height], *[list[Segment]()] * (height - len(sheet.rows))]
    body = [[side, *_fit(row, width), thumb if y in bar else side] for y, row in enumerate(rows)]
    return [above, *body, below]


def tail(name: str, width: int) -> str:
    """A path or an address on one line, cut at its start."""
    return plain(clip_start([Segment(visible_name(name[-8 * max(width, 1) :]))], width))


def _fit(line: Line, width: int) -> Line:
    """Make a row as wide as the pane.

    Most rows fit as they are, and a picture's have too many styles to be padded anew.
    """
    room = width - cells(line)
    return [*line, Segment(" " * room)] if room >= 0 else padded(line, width)


def _thumb(extent: tuple[float, float], height: int) -> range:
    start, end = extent
    if start <= 0 and end >= 1:
        return range(0)
    size = max(1, round((end - start) * height))
    first = height - size if end >= 1 else min(int(start * height), height - size)
    return range(first, first + size)
