"""A view's text in chapters, the reader's place in it, and its search."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate

from msgspec import Struct
from rich.cells import cell_len
from rich.segment import Segment

from ...values.text import one_line
from ..text.chrome import GAP, more_label, padded, ruled
from ..text.lines import Line, cells, clip, clip_start, part, plain, restyle
from ..text.palette import Palette
from ..text.query import TextQuery
from ..text.scroll import Piece, Position, Scroll, blank

_UNWRAPPED = 400  # columns, at which a piece with no text of its own is drawn for a search


class Passage(Struct, frozen=True, gc=False):
    """A piece that knows its text, so that a search need not lay it out.

    A long conversation has so many that the collector's walk over them would hold up a key. So it
    does not see them, and `draw` must not refer back to the view.
    """

    text: str
    draw: Piece
    line: int = 0  # of the chapter's file
    begins_hunk: bool = False

    def __call__(self, width: int) -> list[Line]:
        return self.draw(width)


class Chapter(Struct, frozen=True):
    """One section of a pager, and its row in the list. The title may come from outside."""

    title: str
    content: Sequence[Piece]
    source: str  # what copying it gives
    note: str | Line = ""  # printable already
    marked: bool = False  # a pager opens at the first of these
    file: str = ""  # the path that the browser can open it at


class ChapterScroll(Scroll):
    """`place` is where the reader is. It may lie below `top`, which stops short of the end."""

    def __init__(self, chapters: Sequence[Chapter], palette: Palette) -> None:
        pieces = [_pieces(each, palette) for each in chapters]
        super().__init__(piece for some in pieces for piece in some)
        self.chapters = chapters
        self.query = TextQuery()
        self.match = 0  # the number of the query's current match
        self._palette = palette
        self._starts = [0, *accumulate(map(len, pieces))]
        self._before = [0]  # how many matches come before each piece, and in all
        self._alone = False
        self._widest = (
            max((cell_len(each.title) for each in chapters), default=0),
            max((cells(_note(each, palette)) for each in chapters), default=0),
        )
        self.open_at(next((at for at, chapter in enumerate(chapters) if chapter.marked), 0))

    @property
    def at(self) -> int:
        """The chapter that the reader is in. Near the end, the window may begin before it."""
        return self._chapter_of(self.place[0])

    @property
    def line(self) -> int | None:
        """The line of the chapter's file at which the reader is."""
        rest = self._pieces[self.place[0] : self._starts[self.at + 1]]
        return next((each.line for each in rest if isinstance(each, Passage) and each.line), None)

    @property
    def more(self) -> str:
        return more_label(bool(self.shown) and self.shown[0] > self.start, self.below is not None)

    @property
    def match_count(self) -> int:
        return self._before[-1]

    @property
    def row_width(self) -> int:
        """The width that a row of the list needs, to show any chapter's title and note whole."""
        return sum(self._widest) + GAP

    def row(self, index: int, width: int) -> Line:
        """A chapter in the list. Titles give way to short notes, and long notes to titles."""
        chapter, (titles, notes) = self.chapters[index], self._widest
        column = min(titles, max(width // 2, width - notes - GAP))
        ink = self._palette.accent if chapter.marked and not self.follows else None
        title = padded(_shortened([Segment(one_line(chapter.title), ink)], column), column + GAP)
        return padded([*title, *_note(chapter, self._palette)], width)

    def confine(self, alone: bool) -> None:
        """Have the window show only the reader's chapter, or run on into the others.

        One that is followed has no heading, since its row in the list stays in view.
        """
        first, last = (self.at, self.at + 1) if alone else (0, len(self.chapters))
        self._alone = alone
        if self.chapters:
            self.start = self._starts[first] + self.follows, 0
            self.end = self._starts[last] - alone, 0
            self.top = min(max(self.top, self.start), self.end)

    def go(self, place: Position) -> None:
        self.place = self.top = place
        self.confine(self._alone)

    def open_at(self, chapter: int) -> None:
        self.go((self._starts[max(0, min(chapter, len(self.chapters) - 1))], 0))
        if self.follows:
            self.to_end()

    def go_to_edge(self, last: bool) -> None:
        self.go((max(self.end[0] - 1, 0), 0) if last else self.start)
        if last:
            self.to_end()

    def go_to_hunk(self, step: int) -> None:
        here, pieces = self.place[0], self._pieces
        ahead = range(here + 1, len(pieces)) if step > 0 else range(here - 1, -1, -1)
        for index in ahead:
            if isinstance(piece := pieces[index], Passage) and piece.begins_hunk:
                return self.go((index, 0))

    def move(self, lines: int) -> None:
        super().move(lines)
        self.place = max(self.place, self.first()) if lines > 0 else self.first()

    def continue_from(self, old: "ChapterScroll") -> None:
        """Take up the place and the search of an earlier state of the same document."""
        self.width, self.height = old.width, old.height
        self._alone = old._alone or self.follows
        titles = [each.title for each in self.chapters]
        same = bool(old.chapters) and old.chapters[old.at].title in titles
        self.open_at(titles.index(old.chapters[old.at].title) if same else self.at)
        if same and old.top != old.end:
            shift, last = self._starts[self.at] - old._starts[old.at], self._starts[self.at + 1] - 1
            self.top, self.place = (
                min((piece + shift, row), (last, 0)) for piece, row in (old.top, old.place)
            )
            self.confine(self._alone)
        self.match = old.match
        self.search(old.query.text, self.place if old.query.text and not same else None)
        self.match = min(self.match, max(self.match_count - 1, 0))

    def search(self, text: str, start: Position | None = None) -> None:
        """Mark the matches, and go to the first one from `start` on, if that is given.

        Where the chapters are followed as they grow, only the reader's chapter is searched.
        """
        self.query = query = TextQuery(text)
        within = range(self.start[0], self.end[0]) if self.follows else range(len(self._pieces))
        texts = enumerate(self._texts if text.strip() else ())
        self._before = [0, *accumulate(query.count(t) if at in within else 0 for at, t in texts)]
        self.forget()
        if start and self.match_count:
            self.go_to_match(self._before[start[0]])
        elif start:
            self.go(start)

    def go_to_match(self, number: int) -> None:
        """Past the last match comes the first."""
        self.match = number % self.match_count
        piece = bisect_left(self._before, self.match + 1) - 1
        found = self.query.matches(super().lay_out(piece, self.width))
        nth = min(self.match - self._before[piece], len(found) - 1)  # clipping can hide some
        self.go((piece, found[nth][0][0] if found else 0))
        self.top = self.moved(self.place, -(self.height // 3))
        self.forget()

    def lay_out(self, piece: int, width: int) -> list[Line]:
        lines, palette = list(super().lay_out(piece, width)), self._palette
        for nth, spans in enumerate(self.query.matches(lines)):
            current = self._before[piece] + nth == self.match < self._before[piece + 1]
            style = palette.current_match if current else palette.match
            for line, start, end in spans:
                lines[line] = restyle(lines[line], start, end, style)
        return lines

    @cached_property
    def _texts(self) -> list[str]:
        return [
            each.text if isinstance(each, Passage) else "\n".join(map(plain, each(_UNWRAPPED)))
            for each in self._pieces
        ]

    def _chapter_of(self, piece: int) -> int:
        return max(bisect_right(self._starts, piece, hi=len(self.chapters)) - 1, 0)


def _pieces(chapter: Chapter, palette: Palette) -> list[Piece]:
    return [Passage(chapter.title, partial(_heading, chapter, palette)), *chapter.content, blank]


def _heading(chapter: Chapter, palette: Palette, width: int) -> list[Line]:
    ink, note = palette.heading if chapter.marked else palette.strong, _note(chapter, palette)
    room = max(width // 2, width - cells(note) - 2 * GAP)
    return [ruled(_shortened([Segment(one_line(chapter.title), ink)], room), note, width, palette)]


def _note(chapter: Chapter, palette: Palette) -> Line:
    note = chapter.note
    return [Segment(note, palette.muted)] if isinstance(note, str) else note


def _shortened(title: Line, width: int) -> Line:
    """A title that ends in a path keeps that end, which says the most."""
    words = plain(title).split(" ")
    if len(words) > 2 or "/" not in words[-1]:
        return clip(title, width)
    head = part(title, 0, min(len(plain(title)) - len(words[-1]), width // 3))
    return [*head, *clip_start(part(title, len(plain(head))), width - cells(head))]
