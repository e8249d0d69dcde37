"""Long texts, read on the alternate screen: help, the request, and the whole conversation."""

from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import accumulate, chain

from ..rendering import code
from ..rendering.chapters import Chapter, chapter_pieces
from ..rendering.lines import Line
from ..rendering.palette import Palette
from ..rendering.parts import language_of
from ..rendering.rows import PromptRow, QuietRow, Row
from ..rendering.scroll import Scroll
from ..rendering.timeline import Timeline
from ..values.actions import Keymap
from ..values.entries import Entry
from .dialog import Dialog
from .keyboard import Press
from .ledger import spaced_lines, spaced_parts
from .screen import Frame


class Book:
    """Chapters, open at the first marked one."""

    def __init__(self, chapters: Sequence[Chapter], palette: Palette) -> None:
        pieces = [list(chapter_pieces(chapter, palette)) for chapter in chapters]
        self.scroll = Scroll(chain.from_iterable(pieces))
        self._chapters = chapters
        self._starts = [(start, 0) for start in accumulate(map(len, pieces[:-1]), initial=0)]
        marked = (at for at, chapter in enumerate(chapters) if chapter.marked)
        self.scroll.top = self._starts[next(marked, 0)]

    @property
    def source(self) -> str:
        return "\n\n".join(chapter.source for chapter in self._chapters)

    def turn(self, forward: bool) -> None:
        top, starts = self.scroll.top, self._starts
        at = bisect_right(starts, top) if forward else bisect_left(starts, top) - 1
        self.scroll.top = starts[at] if 0 <= at < len(starts) else top


class Pager(Dialog[None]):
    """A second book is the raw form of the first."""

    def __init__(
        self,
        title: tuple[str, str],
        books: list[Book],
        copy: Callable[[str], Awaitable[None]],
        keymap: Keymap,
        palette: Palette,
    ) -> None:
        super().__init__(keymap, palette, None)
        self._title = title
        self._books = books
        self._copy = copy

    async def press(self, press: Press) -> None:
        book, scroll = self._books[0], self._books[0].scroll
        match self.action("pager", press):
            case "up" | "down" as action:
                scroll.move(1 if action == "down" else -1)
            case "page_up" | "page_down" as action:
                scroll.page(1 if action == "page_down" else -1)
            case "top":
                scroll.top = (0, 0)
            case "bottom":
                scroll.to_end()
            case "previous_section" | "next_section" as action:
                book.turn(forward=action == "next_section")
            case "raw":
                self._books.reverse()
            case "copy":
                await self._copy(book.source)
            case "close":
                self.refuse()

    def frame(self, width: int, height: int) -> Frame:
        scroll, (title, note) = self._books[0].scroll, self._title
        lines = scroll.window(width, height - 1)
        return Frame([self.title(title, f"{note}  {scroll.more}".strip(), width), *lines])

    def keys(self, width: int) -> list[Line]:
        raw = self.keymap.label("pager.raw") if len(self._books) == 1 else None
        return self.hints([each for each in self.keymap.hints("pager") if each[0] != raw], width)


def conversation_chapters(entries: Sequence[Entry], name: str, palette: Palette) -> list[Chapter]:
    """Blocking. A chapter a prompt, with every row opened. The last is marked."""
    turns: list[list[Row]] = [[]]
    for row in Timeline(entries, name).rows:
        if isinstance(row, QuietRow):
            row.expand(True)
        if isinstance(row, PromptRow) and turns[-1]:
            turns.append([])
        turns[-1].append(row)
    return [_turn(rows, at, at == len(turns), palette) for at, rows in enumerate(turns, 1)]


def _turn(rows: list[Row], number: int, marked: bool, palette: Palette) -> Chapter:
    parts = [each for row in rows for each in spaced_parts(row)]
    for _, part in parts:
        code.load(language_of(part))
    content = [partial(spaced_lines, each, palette) for each in parts]
    source = "\n\n".join(filter(None, (row.source for row in rows)))
    return Chapter(f"Turn {number}", content, source, marked=marked)
