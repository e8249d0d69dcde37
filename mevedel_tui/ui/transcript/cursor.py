"""The block cursor. A block is a part with those that continue it: a fence, a table, a row."""

from ..text.links import Link, links_in
from .layout import GAP, Place
from .rows import QuietRow, ReplyRow, Row
from .viewport import Viewport


class Cursor:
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
        """On the block at or before a place."""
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
