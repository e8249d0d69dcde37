"""A document in titled parts, and a reader's place in it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from msgspec import Struct
from rich.segment import Segment

from ..text.chrome import ruled
from ..text.lines import Line
from ..text.palette import Palette
from ..text.scroll import Piece, Scroll, blank


class Chapter(Struct, frozen=True):
    """The title and the note are our own words."""

    title: str
    content: Sequence[Piece]
    source: str  # what copying it gives
    note: str = ""
    marked: bool = False  # a pager opens at the first of these


class Book:
    def __init__(self, chapters: Sequence[Chapter], palette: Palette) -> None:
        self.chapters = chapters
        self.scroll = Scroll(piece for each in chapters for piece in _pieces(each, palette))
        self._starts = [0, *accumulate(len(_pieces(each, palette)) for each in chapters)]
        self.open_at(next((at for at, chapter in enumerate(chapters) if chapter.marked), 0))

    def open_at(self, chapter: int) -> None:
        """One past the last chapter is the end."""
        self.scroll.top = (self._starts[max(0, chapter)], 0)
        self.at = max(0, min(chapter, len(self.chapters) - 1))

    def move(self, rows: int) -> None:
        self.scroll.move(rows)
        self.at = bisect_right(self._starts, self.scroll.top[0], hi=len(self.chapters)) - 1


def _pieces(chapter: Chapter, palette: Palette) -> list[Piece]:
    return [partial(_heading, chapter, palette), *chapter.content, blank]


def _heading(chapter: Chapter, palette: Palette, width: int) -> list[Line]:
    ink = palette.heading if chapter.marked else palette.strong
    note = Segment(chapter.note, palette.muted)
    return [ruled([Segment(chapter.title, ink)], [note], width, palette)]
