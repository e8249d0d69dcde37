"""What is on screen at one moment: the lines in view, with the cursor and marks laid over them."""

from itertools import groupby

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.text import one_line
from ..text.lines import Line, Trim, cells, clip, over, restyle
from ..text.links import link_of
from ..text.palette import Palette
from .cursor import Cursor
from .layout import GAP, Layout, Place, Placed
from .search import Search
from .selection import Selection
from .viewport import Viewport

MARGIN = 2  # cells on each side: the cursor's bar is in the left, the scroll bar in the right

_NO_BAR = Trim(" " * MARGIN)


def frame(
    viewport: Viewport, cursor: Cursor, search: Search | None, selection: Selection | None
) -> list[Line]:
    layout, palette = viewport.layout, viewport.layout.palette
    placed = viewport.visible()
    if search:
        placed = _with_matches(placed, search, layout)
    start, end = cursor.extent()
    bar = Trim("▌ ", palette.accent)
    lines = []
    for place, line in placed:
        under_cursor = start <= place < end
        if under_cursor and cursor.link:
            line = _with_link(line, cursor, palette)
        if selection:
            line = restyle(line, *selection.span(place, line), palette.selection)
        lines.append([bar if under_cursor else _NO_BAR, *line])
    for y in viewport.thumb():
        room = layout.width + 2 * MARGIN - 1 - cells(lines[y])
        lines[y] += [Trim(" " * room), Trim("▐", palette.faint)]
    return lines


def search_bar(search: Search, typing: bool, keymap: Keymap, layout: Layout) -> Line:
    palette = layout.palette
    keys = "↑ ↓" if typing else " ".join(keymap.label(f"transcript.{name}") for name in _STEPS)
    count = f"{search.current + 1:,} of {search.total:,} · {keys} older, newer"
    note = "" if not (search.query and search.scanned) else count if search.total else "no match"
    caret = Segment(" ", palette.current_match if typing else None)
    left = [Segment("/ ", palette.heading), Segment(one_line(search.query)), caret]
    right = [Segment(f"{note} ", palette.muted if search.total else palette.warning)]
    gap = Segment(" " * max(1, layout.width - cells(left) - cells(right)))
    return [_NO_BAR, *over(clip([*left, gap, *right], layout.width), palette.panel)]


_STEPS = ("next_match", "previous_match")


def _with_link(line: Line, cursor: Cursor, palette: Palette) -> Line:
    return [
        over([segment], palette.selection)[0] if link_of(segment.style) == cursor.link else segment
        for segment in line
    ]


def _with_matches(placed: list[Placed], search: Search, layout: Layout) -> list[Placed]:
    marked = dict(placed)
    for (row, part), _ in groupby(place[:2] for place, _ in placed if place.line != GAP):
        for nth, spans in enumerate(search.matches(layout.lines(layout.rows[row].parts()[part]))):
            current = search.found == (Place(row, part), nth)
            style = layout.palette.current_match if current else layout.palette.match
            for line, start, end in spans:
                if (place := Place(row, part, line)) in marked:
                    marked[place] = restyle(marked[place], start, end, style)
    return list(marked.items())
