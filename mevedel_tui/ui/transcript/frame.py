"""What is on screen at one moment: the lines in view, with the cursor and marks laid over them."""

from itertools import groupby

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.text import one_line
from ..line_input import LineInput
from ..text.lines import Line, Trim, cells, clip, over, restyle
from ..text.links import Link, link_of, links_in
from ..text.palette import Palette
from .rows import QuietRow, ReplyRow, Row
from .search import TranscriptSearch
from .selection import Selection
from .viewport import GAP, MARGIN, Layout, Place, Placed, Viewport

_NO_BAR = Trim(" " * MARGIN)
_STEPS = ("next_match", "previous_match")


class Cursor:
    """The user's place in the transcript.

    It is on a block: a part with those that continue it, such as a fence, a table or a row.
    """

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._layout = viewport.layout
        self.place: Place | None = None  # of the block's first part
        self.link: Link | None = None

    @property
    def row(self) -> Row | None:
        return self._layout.rows[self.place.row] if self.place else None

    def extent(self) -> tuple[Place, Place]:
        """From the block's first line to before what follows it. Empty when there is none."""
        if self.place is None:
            return Place(0), Place(0)
        row, start, _ = self.place
        parts = self._layout.rows[row].parts()
        others = (at for at in range(start + 1, len(parts)) if not parts[at].continues)
        return Place(row, start, 0), Place(row, next(others, len(parts)))

    def put(self, place: Place) -> None:
        """Put it on the block at or before a place."""
        starts = (at for at, part in self._layout.parts_back_from(place) if not part.continues)
        self.place, self.link = next(starts, None), None

    def come_into_view(self) -> bool:
        """Move to the last block in view, unless it is in view already."""
        start, end = self.extent()
        places = [place for place, _ in self._viewport.visible() if place.line >= 0]
        if not places or any(start <= place < end for place in places):
            return False
        self.put(places[-1])
        return True

    def move(self, direction: int) -> None:
        if self.come_into_view() or self.place is None:
            return
        walk = self._layout.parts_from if direction > 0 else self._layout.parts_back_from
        others = (at for at, part in walk(self.place) if at != self.place and not part.continues)
        self.put(next(others, self.place))
        start, end = self.extent()
        self._viewport.reveal(start._replace(line=GAP), end)

    def source(self) -> str:
        if not isinstance(row := self.row, ReplyRow):
            return row.source if row else ""
        start, end = self.extent()
        return "".join(part.text for part in row.parts()[start.part : end.part]).removesuffix("\n")

    def links(self) -> list[Link]:
        """Those of the block that are in view."""
        start, end = self.extent()
        return links_in(line for place, line in self._viewport.visible() if start <= place < end)

    def next_link(self) -> None:
        links = self.links()
        after = links.index(self.link) + 1 if self.link in links else 0
        self.link = links[after % len(links)] if links else None

    def chosen_link(self) -> Link | None:
        own = self.row.link if isinstance(self.row, QuietRow) else None
        return self.link or own or next(iter(self.links()), None)


def frame(
    viewport: Viewport, cursor: Cursor, search: TranscriptSearch | None, selection: Selection | None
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


def search_bar(
    search: TranscriptSearch, typed: LineInput | None, keymap: Keymap, layout: Layout
) -> Line:
    """Draw the search bar. `typed` is the query, while it is being typed."""
    palette = layout.palette
    keys = "↑ ↓" if typed else " ".join(keymap.label(f"transcript.{name}") for name in _STEPS)
    count = f"{search.current + 1:,} of {search.total:,} · {keys} older, newer"
    note = "" if not (search.query and search.scanned) else count if search.total else "no match"
    note = (typed and typed.refusal) or note
    query = typed.line(layout.width - 2, palette) if typed else [Segment(one_line(search.query))]
    left = [Segment("/ ", palette.heading), *query]
    right = [Segment(f"{note} ", palette.muted if search.total else palette.warning)]
    gap = Segment(" " * max(1, layout.width - cells(left) - cells(right)))
    return [_NO_BAR, *over(clip([*left, gap, *right], layout.width), palette.panel)]


def _with_link(line: Line, cursor: Cursor, palette: Palette) -> Line:
    return [
        over([segment], palette.selection)[0] if link_of(segment.style) == cursor.link else segment
        for segment in line
    ]


def _with_matches(placed: list[Placed], search: TranscriptSearch, layout: Layout) -> list[Placed]:
    marked = dict(placed)
    for (row, part), _ in groupby(place[:2] for place, _ in placed if place.line != GAP):
        for nth, spans in enumerate(search.matches(layout.lines(layout.rows[row].parts()[part]))):
            current = search.found == (Place(row, part), nth)
            style = layout.palette.current_match if current else layout.palette.match
            for line, start, end in spans:
                if (place := Place(row, part, line)) in marked:
                    marked[place] = restyle(marked[place], start, end, style)
    return list(marked.items())
