"""The view that a book is read in: the list of its chapters, their text, and a search.

The keys move in the list or in the text. The list stands beside the text where there is room, and
else above it while it has the keys. A live chapter keeps its own row in view.
"""

import asyncio
from collections.abc import Callable, Sequence

from rich.segment import Segment

from ...values.errors import MevedelError, described
from ..composer.history import MAX_QUERY_CHARACTERS
from ..interface import Interface
from ..line_input import LineInput
from ..presses import Press
from ..text.chrome import RULE, Hint, beside, spread
from ..text.lines import Line, shown, under
from ..text.options import scrolled
from ..text.palette import Palette
from ..text.scroll import prose
from .base import Dialog, DialogContent
from .book import Book, Chapter

LIST_BESIDE_FROM = 106  # columns of the body
_MARKER = "❯ "
_COUNT_WIDTH = 24  # beside the search's field


class Pager(Dialog[None]):
    whole = True
    begins_in_list = False
    failure = "Nothing to show"  # heads the reason why gathering failed
    live = False  # each chapter is a log of its own, which is followed as it grows

    def __init__(self, title: str, interface: Interface, palette: Palette) -> None:
        super().__init__(interface.keymap, palette)
        self.interface = interface
        self.book = Book([], palette)
        self.raw = False
        self.outdated = asyncio.Event()  # the reader wants another form, or another live chapter
        self.remark = ""  # until the next key
        self._title, self._note = title, "gathering…"
        self._in_list = self.begins_in_list
        self._rows, self._list_width = range(0), 0
        self._field: LineInput | None = None  # while a search is typed
        self._searched_from = self.book.place

    @property
    def chapter(self) -> Chapter | None:
        return self.book.chapters[self.book.at] if self.book.chapters else None

    async def keep_up(self) -> None:
        try:
            await self.gather()
        except (MevedelError, OSError) as error:
            self.say(self.failure, described(error), "error")

    async def gather(self) -> None:
        """Fetch what it shows, and keep that up to date."""

    def say(self, title: str, text: str, level: str = "info") -> None:
        """Show a few words in place of a document."""
        words = prose(Segment(shown(text), self.palette.level(level)))
        self.show(Book([Chapter(title, [words], text)], self.palette))

    def offers(self) -> dict[str, str]:
        """The actions that only some pagers have and this one has now, each with its hint."""
        return {}

    async def perform(self, action: str) -> None:
        """Carry out one of `offers`."""
        self.raw = not self.raw
        self.outdated.set()

    async def typeset(self, chapters: Callable[[], Sequence[Chapter]]) -> Book:
        return await asyncio.to_thread(lambda: Book(chapters(), self.palette))

    def show(self, book: Book, note: str = "") -> None:
        book.follows = self.live
        book.continue_from(self.book)
        self.book, self._note, self._searched_from = book, note, book.place
        self.redraw()

    def sheet(self, width: int, height: int) -> DialogContent:
        search = self._search_lines(width)
        body = self._body(width, max(height - len(search), 1))
        named = self.chapter and not self._rows and self.book.first()[0] > self.book.start[0]
        title = f"{self._title} · {self.chapter.title}" if self.chapter and named else self._title
        return DialogContent(
            title, [*body, *search][-height:], self._hints(), self._note, self._place()
        )

    async def take(self, press: Press) -> bool:
        self.remark, at = "", self.book.at
        action = self.keymap.action("pager", press.name)
        if self._field:
            taken = self._type(self._field, press)
        elif taken := bool(action):
            await self._act(action or "")
        self._moved_from(at)
        return taken

    def wheel(self, rows: int, y: int) -> None:
        self.book.move(rows)

    def click(self, x: int, y: int) -> None:
        at = self.book.at
        if x < self._list_width and 0 <= y < len(self._rows):
            self.book.open_at(self._rows[y])
        self._moved_from(at)

    def _moved_from(self, at: int) -> None:
        if self.live and self.book.at != at:
            self.outdated.set()

    async def _act(self, action: str) -> None:
        book = self.book
        book.confine(self.live or self._in_list)
        match action:
            case "up" | "down" | "page_up" | "page_down" | "top" | "bottom":
                self._move(action)
            case "next_match" | "previous_match" if book.match_count:
                book.go_to_match(book.match + (1 if action == "next_match" else -1))
            case "next_section" | "next_match" | "previous_section":
                book.open_at(book.at + (-1 if action == "previous_section" else 1))
            case "next_hunk" | "previous_hunk":
                book.go_to_hunk(1 if action == "next_hunk" else -1)
            case "read" | "list":
                self._in_list = action == "list"
            case "search":
                self._field = LineInput(self.keymap, most=MAX_QUERY_CHARACTERS)
                self._searched_from = book.place
                book.search("")
            case "copy" if self.chapter:
                self.interface.spawn(self.interface.front.copy(self.chapter.source))
                self.remark = "Copied"
            case "close":
                self._step_back()
            case _ if action in self.offers():
                await self.perform(action)

    def _move(self, action: str) -> None:
        book, sign = self.book, -1 if action in ("up", "page_up", "top") else 1
        page = len(self._rows) if self._in_list else book.page_rows
        step = sign * (page if action.startswith("page") else 1)
        if action in ("top", "bottom") and self._in_list:
            book.open_at(sign * len(book.chapters))
        elif action in ("top", "bottom"):
            book.go_to_edge(last=sign > 0)
        elif self._in_list and (abs(step) == 1 or len(self._rows) < len(book.chapters)):
            book.open_at(book.at + step)
        else:  # a list that shows whole has no pages, so those keys are the text's
            book.move(sign * book.page_rows if self._in_list else step)

    def _step_back(self) -> None:
        if self.book.query.text:
            self.book.search("")
        elif self.begins_in_list and not self._in_list:
            self._in_list = True
        else:
            self.close()

    def _type(self, field: LineInput, press: Press) -> bool:
        action = self.keymap.action("picker", press.name)
        if action in ("choose", "cancel"):
            self._field = None
        elif not field.take(press):
            return False
        if (text := "" if action == "cancel" else field.text) != self.book.query.text:
            self.book.search(text, self._searched_from)
        return True

    def _body(self, width: int, height: int) -> list[Line]:
        book, count = self.book, len(self.book.chapters)
        book.confine(self.live or self._in_list)
        if width >= LIST_BESIDE_FROM and count > 1 and not self.live:
            split = min(book.row_width + len(_MARKER), width // 3)
            text = self._text(width - split - len(RULE), height)
            return beside(self._list(split, height), text, split, self.palette)
        rows = self._list(width, max(height * 2 // 5, 1) if self._in_list else int(self.live))
        if rows and height - len(rows) > 2:
            rows.append([Segment("─" * width * self.live, self.palette.faint)])
        return [*rows, *self._text(width, height - len(rows))]

    def _text(self, width: int, height: int) -> list[Line]:
        lines = self.book.window(width, height)[:height]
        return [*lines, *[[]] * (height - len(lines))]

    def _list(self, width: int, height: int) -> list[Line]:
        book, palette = self.book, self.palette
        self._rows = scrolled(self._rows, book.at, len(book.chapters), height)
        self._list_width = width

        def row(index: int) -> Line:
            mark = _MARKER if index == book.at and self._in_list else " " * len(_MARKER)
            line = [Segment(mark, palette.heading), *book.row(index, width - len(mark))]
            return under(line, palette.selection) if index == book.at else line

        return [*map(row, self._rows)]

    def _search_lines(self, width: int) -> list[Line]:
        book, palette = self.book, self.palette
        if not (self._field or book.query.text):
            return []
        room = max(width - _COUNT_WIDTH, width // 2)
        typed = self._field.line(room, palette) if self._field else self.aside(book.query.text)
        count = f"match {book.match + 1:,} of {book.match_count:,}"
        found = self.aside(count if book.match_count else book.query.text and "no match")
        return [spread([Segment("/ ", palette.heading), *typed], found, width)]

    def _hints(self) -> list[Hint]:
        label, book = self.keymap.label, self.book
        if self._field:
            return [(label("picker.choose"), "keep"), (label("picker.cancel"), "clear")]
        several, goes_back = len(book.chapters) > 1, self.begins_in_list and not self._in_list
        hints = {
            **({"next_match": "next", "previous_match": "previous"} if book.match_count else {}),
            **({"read": "read"} if self._in_list else {}),
            **({"list": "list"} if several and not (self._in_list or goes_back) else {}),
            **self.offers(),
            "search": "search",
            **({"next_section": "next"} if several and not book.match_count else {}),
            "copy": "copy",
            "close": "clear" if book.query.text else "back" if goes_back else "close",
        }
        return [(label(f"pager.{action}"), word) for action, word in hints.items()]

    def _place(self) -> str:
        book = self.book
        number = f"{book.at + 1:,}/{len(book.chapters):,}" if len(book.chapters) > 1 else ""
        return self.remark or f"{number} {book.more}".strip()
