"""A document in titled parts, for a pager to move through or a front to print whole."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from rich.segment import Segment

from .lines import Line, cells, clip
from .palette import Palette
from .scroll import Piece, blank


class Chapter(Struct, frozen=True):
    """The title and the note are our own words."""

    title: str
    content: Sequence[Piece]
    source: str  # what copying it gives
    note: str = ""
    marked: bool = False  # a pager opens at the first of these


def chapter_pieces(chapter: Chapter, palette: Palette) -> Iterator[Piece]:
    def heading(width: int) -> list[Line]:
        ink = palette.heading if chapter.marked else palette.strong
        title = clip([Segment(f"{chapter.title} ", ink)], width)
        note = Segment(chapter.note and f" {chapter.note}", palette.muted)
        rule = Segment("─" * (width - cells([*title, note])), palette.faint)
        return [clip([*title, rule, note], width)]

    yield from (heading, *chapter.content, blank)
