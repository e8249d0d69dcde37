"""A document of any length, with its outline beside it where there is room."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

from msgspec import Struct
from rich.segment import Segment

from ..interface import Interface
from ..presses import Press
from ..text.chrome import RULE, Hint, beside, ruled, spread
from ..text.lines import Line, under
from ..text.options import scrolled
from ..text.palette import Palette
from ..text.scroll import Piece, Scroll, blank
from .base import Dialog, DialogContent

OUTLINE_FROM = 106  # columns of the body
_OUTLINE_WIDTH = 24


class Chapter(Struct, frozen=True):
    """One section of a pager. The title and the note are our own words."""

    title: str
    content: Sequence[Piece]
    source: str  # what copying it gives
    note: str = ""
    marked: bool = False  # a pager opens at the first of these


class Book:
    """A document in chapters, and the reader's place in it."""

    def __init__(self, chapters: Sequence[Chapter], palette: Palette) -> None:
        self.chapters = chapters
        self.scroll = Scroll(piece for each in chapters for piece in _pieces(each, palette))
        self._starts = [0, *accumulate(len(_pieces(each, palette)) for each in chapters)]
        self.open_at(next((at for at, chapter in enumerate(chapters) if chapter.marked), 0))

    def open_at(self, chapter: int) -> None:
        """Go to a chapter. One past the last chapter is the end."""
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


class Pager(Dialog[None]):
    whole = True
    has_raw_form = False

    def __init__(self, title: str, interface: Interface, palette: Palette) -> None:
        super().__init__(interface.keymap, palette)
        self.interface = interface
        self.raw = False
        self.switched = asyncio.Event()  # between the raw and the readable form
        self._title, self._note = title, "gathering…"
        self._book = Book([], palette)
        self._outlined = range(0)
        self._copied = False

    async def typeset(self, chapters: Callable[[], Sequence[Chapter]]) -> Book:
        return await asyncio.to_thread(lambda: Book(chapters(), self.palette))

    def show(self, book: Book, note: str = "") -> None:
        self._book, self._note = book, note
        self.redraw()

    def sheet(self, width: int, height: int) -> DialogContent:
        book = self._book
        outlined = width >= OUTLINE_FROM and len(book.chapters) > 1
        body = book.scroll.window(width - outlined * (_OUTLINE_WIDTH + len(RULE)), height)
        body += [[]] * (height - len(body))
        self._outlined = scrolled(self._outlined, book.at, len(book.chapters), height * outlined)
        if outlined:
            outline = [self._outline_row(index) for index in self._outlined]
            body = beside(outline, body, _OUTLINE_WIDTH, self.palette)
        return DialogContent(self._title, body, self._hints(), self._note, self._whereabouts())

    async def take(self, press: Press) -> bool:
        book, action = self._book, self.keymap.action("pager", press.name)
        self._copied = action == "copy"
        match action:
            case "up" | "down":
                book.move(1 if action == "down" else -1)
            case "page_up" | "page_down":
                book.move(book.scroll.page_rows * (1 if action == "page_down" else -1))
            case "top" | "bottom":
                book.open_at(0 if action == "top" else len(book.chapters))
            case "previous_section" | "next_section":
                step = 1 if action == "next_section" else -1
                book.open_at(min(book.at + step, len(book.chapters) - 1))
            case "raw":
                self.raw = not self.raw
                self.switched.set()
            case "copy" if book.chapters:
                self.interface.spawn(self.interface.front.copy(book.chapters[book.at].source))
            case "close":
                self.close()
        return bool(action)

    def wheel(self, rows: int, y: int) -> None:
        self._book.move(rows)

    def click(self, x: int, y: int) -> None:
        if x < _OUTLINE_WIDTH and 0 <= y < len(self._outlined):
            self._book.open_at(self._outlined[y])

    def _hints(self) -> list[Hint]:
        idle = None if self.has_raw_form else self.keymap.label("pager.raw")
        return [(key, word) for key, word in self.keymap.hints("pager") if key != idle]

    def _whereabouts(self) -> str:
        if not (book := self._book).chapters:
            return ""
        title = book.chapters[book.at].title
        return f"Copied: {title}" if self._copied else f"{title} {book.scroll.more}".strip()

    def _outline_row(self, index: int) -> Line:
        chapter, palette = self._book.chapters[index], self.palette
        title = [Segment(f" {chapter.title}", palette.accent if chapter.marked else None)]
        row = spread(title, [Segment(f"{chapter.note} ", palette.muted)], _OUTLINE_WIDTH)
        return under(row, palette.selection) if index == self._book.at else row
